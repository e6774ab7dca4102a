// Runs in the page, for browser.go. A function that gives null is called again.
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

const editors = () => [...document.querySelectorAll(".editor")].flatMap((host) => host.shadowRoot ?? []);

const pageText = () => [document.body, ...editors().map((root) => root.firstElementChild)].map((part) => part?.innerText).join("\n");

const has = (text, wanted) => tidy(pageText()).includes(tidy(text)) === wanted || null;

/** The control with this name; a name may be followed by a count or a type. A dialog hides all else. */
const control = (selector, name, within) => {
  const dialog = document.querySelector("dialog[open]");
  const nameOf = (element) => tidy(element.ariaLabel ?? element.labels?.[0]?.firstChild.textContent ?? element.innerText);
  const usable = (dialog ? [dialog] : [document, ...editors()])
    .flatMap((root) => [...root.querySelectorAll(selector)])
    .filter((element) => element.checkVisibility() && !element.disabled);
  const exact = usable.filter((element) => nameOf(element) === name);
  const named = exact.length ? exact : usable.filter((element) => nameOf(element).startsWith(name));
  const distance = (element) => (!element ? Infinity : tidy(element.textContent).includes(within) ? 0 : 1 + distance(element.parentElement));
  return named.filter((element) => distance(element) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
};

const locate = (selector, name, within) => {
  const element = control(selector, name, within);
  if (!element) return null;
  element.scrollIntoView({ block: "center", inline: "center" });
  // Data that arrives may move the control. A click that misses it then does nothing, and is tried again.
  const aim = new AbortController();
  const judge = (event) => {
    aim.hit ||= event.composedPath().includes(element);
    if (aim.hit) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("click", judge, { capture: true, signal: aim.signal });
  window.aim = aim;
  const { x, y, width, height } = element.getClientRects()[0];
  return [x + width / 2, y + height / 2];
};

const landed = () => {
  window.aim?.abort();
  return !window.aim || window.aim.hit === true; // without one, the click has loaded another page
};

const twoFrames = async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
};

/** The editor takes the shortcut itself, as it does from a user; it would hear of the command only later. */
const selectAll = () => {
  const editor = document.activeElement.shadowRoot?.activeElement;
  const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
  if (editor) editor.dispatchEvent(new KeyboardEvent("keydown", { key: "a", [modifier]: true, bubbles: true, cancelable: true }));
  else document.execCommand("selectAll");
  return true;
};

const choose = (label, value) => {
  const list = control("select", label, "");
  if (![...(list?.options ?? [])].some((option) => option.value === value)) return null;
  list.value = value;
  return list.dispatchEvent(new Event("change", { bubbles: true }));
};

/** How far the page reaches past the window, once charts have resized. */
const overflow = async () => {
  await twoFrames();
  return document.documentElement.scrollWidth - document.documentElement.clientWidth;
};
