// Numbers and times, for a person to read.

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}`;
}

export function moment(iso) {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

export function percent(share) {
  return share.toLocaleString([], { style: "percent", maximumFractionDigits: 1 });
}

/** A small number to three figures, and anything else as it is. */
export function rounded(value) {
  if (typeof value !== "number") return String(value ?? "none");
  return value.toLocaleString([], Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : {});
}

/** The facts that there are, on one line. */
export function listed(...facts) {
  return facts.filter(Boolean).join(" · ");
}
