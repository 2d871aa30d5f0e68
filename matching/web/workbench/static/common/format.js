import { query } from "./requests.js";

export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? "–";
export const signed = (value) => `${value > 0 ? "+" : value < 0 ? "−" : ""}${number(Math.abs(value))}`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A record is [source, id]. Its key names it in an address. */
export const keyOf = (record) => record.join("\x01");
export const ends = ({ left, right }) => ({ left: keyOf(left), right: keyOf(right) });
export const lookAt = ([source, id], more = {}) => `#look?${query({ source, id, ...more })}`;
