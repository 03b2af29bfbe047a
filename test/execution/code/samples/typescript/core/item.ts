/** Anything with a price. */
export interface Priced {
  price(): number;
}

export class Item implements Priced {
  constructor(private readonly cents: number) {}

  price(): number {
    return this.cents;
  }
}
