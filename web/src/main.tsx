import { render } from "preact";
import { App } from "./app";
import { startRouter } from "./router";
import { startShortcuts } from "./shell/shortcuts";
import { applyTheme, loadTheme } from "./shell/theme";
import "./styles/index.css";

applyTheme(loadTheme());
startRouter();
startShortcuts();
const root = document.getElementById("app");
if (root) render(<App />, root);
