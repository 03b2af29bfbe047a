import { render } from "preact";
import { App } from "./shell/app.js";
import { keepFocusInPlace } from "./ui/focus.js";

keepFocusInPlace();
render(<App />, document.body);
