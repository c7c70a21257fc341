import { useLayoutEffect } from "preact/hooks";

/**
 * Single keys, by their lower-case names; `ctrl+` stands for Ctrl or ⌘. They rest while a person types
 * or a dialog is open, and Enter is left to whatever has the focus. A key that is held down acts once,
 * so it cannot confirm pages unseen.
 */
export function useKeys(actions: Record<string, (() => unknown) | undefined>): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
      const taken = `select, input:not([type=checkbox])${key === "enter" ? ", button, a, summary" : ""}`;
      const action = actions[key];
      if (!action || event.altKey || document.querySelector("dialog[open]")) return;
      if ((event.target as Element).closest(taken)) return;
      event.preventDefault();
      if (!event.repeat || key.startsWith("arrow")) action();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
