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
  const { x, y, width, height } = element.getClientRects()[0];
  return [x + width / 2, y + height / 2];
};

const twoFrames = async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
};

/** The editor hears of a new selection a moment later. */
const selectAll = async () => {
  document.execCommand("selectAll");
  await twoFrames();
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
