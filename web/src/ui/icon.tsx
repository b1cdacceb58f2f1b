const PATHS = {
  pass: "M3 8.5l3.2 3.2L13 4.8",
  warn: "M8 2.2l6.3 11.3H1.7zM8 6.5v3.2M8 11.6v.1",
  fail: "M4 4l8 8M12 4l-8 8",
  none: "M4 8h8",
  info: "M8 14.3A6.3 6.3 0 108 1.7a6.3 6.3 0 000 12.6zM8 7.5V11M8 5v.1",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  expand: "M9.5 2.5h4v4M13.5 2.5L9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
  external: "M6.5 3.5h-4v10h10v-4M9.5 2.5h4v4M13.5 2.5L7.5 8.5",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  swap: "M2.5 5h11M11 2.5L13.5 5 11 7.5M13.5 11h-11M5 8.5L2.5 11 5 13.5",
  previous: "M10 3L5 8l5 5",
  next: "M6 3l5 5-5 5",
  tag: "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5v.1",
  theme: "M13.5 9.5a6 6 0 01-7-7 5.8 5.8 0 107 7z",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
