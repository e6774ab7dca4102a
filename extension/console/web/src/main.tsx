import { render } from "preact";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/controls.css";
import "./styles/content.css";

render(<h1>Reflex</h1>, document.getElementById("app") ?? document.body);
