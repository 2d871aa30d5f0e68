import htm from "htm";
import { h } from "preact";

/** Markup in a template literal. Whatever is put into it stays text. */
export const html = htm.bind(h);
