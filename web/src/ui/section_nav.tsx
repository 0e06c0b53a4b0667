import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** A section is active once its heading is within this offset of the viewport top. */
const ACTIVE_OFFSET_PX = 160;

/** Renders `children` below a sticky navigation bar that highlights the active section. */
export function SectionNav({ children }: { children: ComponentChildren }) {
  const containerRef = useRef<HTMLDivElement>(null);
  const [headings, setHeadings] = useState<Element[]>([]);
  const [activeIndex, setActiveIndex] = useState(0);
  useEffect(() => {
    const sectionHeadings = [...(containerRef.current?.querySelectorAll(".section > h2") ?? [])];
    const isAboveOffset = (heading: Element) =>
      heading.getBoundingClientRect().top < ACTIVE_OFFSET_PX;
    const handleScroll = () =>
      setActiveIndex(Math.max(0, sectionHeadings.findLastIndex(isAboveOffset)));
    setHeadings(sectionHeadings);
    addEventListener("scroll", handleScroll);
    return () => removeEventListener("scroll", handleScroll);
  }, []);
  return (
    <div class="contents" ref={containerRef}>
      <nav class="tabs" aria-label="Sections">
        {headings.map((heading, index) => (
          <button
            key={index}
            aria-current={index === activeIndex}
            onClick={() => heading.scrollIntoView()}
          >
            {heading.textContent}
          </button>
        ))}
      </nav>
      {children}
    </div>
  );
}
