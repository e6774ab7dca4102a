import "./styles/base.css";
import "./styles/frame.css";
import "./styles/controls.css";
import "./styles/content.css";
import { render } from "preact";
import { App } from "./app/App";
import { applyTheme, savedTheme } from "./app/theme";

applyTheme(savedTheme());
render(<App />, document.getElementById("app") ?? document.body);
