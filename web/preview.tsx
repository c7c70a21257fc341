import { useEffect, useRef, useState } from "preact/hooks";
import type { Box } from "../src/pages/page.js";
import type { Preview } from "../src/server/schemas.js";
import { call, documentPath, useLoaded } from "./api.js";

const KEPT = { small: 400, large: 12 };
const caches = {
  small: new Map<string, Promise<Preview>>(),
  large: new Map<string, Promise<Preview>>(),
};
/** Thumbnails load one by one, so that they never hold up a large page or a label. */
let thumbnails: Promise<unknown> = Promise.resolve();

export function loadPreview(id: string, size: keyof typeof KEPT, page?: number): Promise<Preview> {
  const path = documentPath(id, `preview?size=${size}${page ? `&page=${page}` : ""}`);
  const cache = caches[size];
  const get = () => call<Preview>("GET", path);
  let preview = cache.get(path);
  if (!preview) {
    preview = size === "small" ? thumbnails.then(get) : get();
    const settled = preview.catch(() => cache.delete(path));
    if (size === "small") thumbnails = settled;
    cache.set(path, preview);
    if (cache.size > KEPT[size]) cache.delete(cache.keys().next().value!);
  }
  return preview;
}

/** Loads when it scrolls into view. */
export function Thumbnail({ id, page }: { id: string; page?: number }) {
  const frame = useRef<HTMLSpanElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true);
    });
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);
  const { value } = useLoaded(seen ? `${id} ${page}` : null, () => loadPreview(id, "small", page));
  return (
    <span class="thumbnail" ref={frame} aria-hidden="true">
      {value?.picture ? <img src={value.picture.url} alt="" /> : value?.text.slice(0, 400)}
    </span>
  );
}

interface Props {
  picture: Preview["picture"];
  name: string;
  /** Words to mark. */
  marks?: Box[];
}

export function Sheet({ picture, name, marks = [] }: Props) {
  if (!picture) return null;
  const place = ({ left, top, right, bottom }: Box) => ({
    inset: [top, 1 - right, 1 - bottom, left].map((side) => `${100 * side}%`).join(" "),
  });
  return (
    <div class="sheet" style={{ "--aspect": picture.width / picture.height }}>
      <img src={picture.url} alt={`A page of ${name}`} />
      {marks.map((box, i) => (
        <mark key={i} style={place(box)} />
      ))}
    </div>
  );
}
