import { useEffect, useState } from "preact/hooks";
import { type Query, queryString } from "./client.js";

/** Where the owner is, kept in the address's fragment so that Back, a reload and a bookmark all work. */
export interface Route {
  readonly page: string;
  readonly query: Readonly<Record<string, string | undefined>>;
}

function currentRoute(): Route {
  const [, page = "", search = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export function linkTo(page: string, query: Query = {}): string {
  return `#${page}${queryString(query)}`;
}

export function linkToProject(project: string): string {
  return queryString({ project }) + linkTo("board");
}

/** A link to the present page with some of its query replaced. */
export function linkWith(changes: Query): string {
  const { page, query } = currentRoute();
  return linkTo(page || "board", { ...query, ...changes });
}

/** Changes the query without adding to the browser's history. */
export function setQuery(changes: Query): void {
  location.replace(linkWith(changes));
}
