import { useLayoutEffect } from "preact/hooks";

/** Shortcuts such as {m: merge, "ctrl+shift+z": redo}, for as long as the component is on the screen. */
export function useKeys(actions) {
  useLayoutEffect(() => {
    const press = (event) => {
      const typing = event.target.matches("input:not([type=range], [type=checkbox]), textarea, select");
      if (typing || event.repeat || event.altKey || document.querySelector("dialog[open]")) return;
      const held = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
      const act = actions[held + event.key.toLowerCase()];
      if (!act) return;
      event.preventDefault();
      act();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** For a button whose place another takes once it is clicked: a double click counts once. */
export const once = (act) => (event) => event.detail > 1 || act();
