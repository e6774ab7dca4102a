const key = "reflex.theme";

export const themes = ["system", "light", "dark"] as const;
export type Theme = (typeof themes)[number];

export const savedTheme = (): Theme => themes.find((theme) => theme === localStorage.getItem(key)) ?? "system";

export function applyTheme(theme: Theme) {
  localStorage.setItem(key, theme);
  document.documentElement.dataset.theme = theme;
}
