import { ChevronRight } from "lucide-preact";
import { createContext, type ComponentChildren } from "preact";
import { useContext, useEffect } from "preact/hooks";

interface HeaderProps {
  title: string;
  /** The ancestor pages as `[label, url]` pairs. */
  breadcrumbs?: [string, string][];
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  /** The metadata to render below the title. */
  children?: ComponentChildren;
}

export function PageHeader({ title, breadcrumbs, badges, actions, children }: HeaderProps) {
  useEffect(() => {
    document.title = `${title} · Testscope`;
  }, [title]);
  return (
    <header class="page-header">
      <div class="page-title">
        {breadcrumbs && (
          <nav class="breadcrumbs" aria-label="Breadcrumb">
            {breadcrumbs.map(([label, url]) => (
              <span key={url}>
                <a href={url}>{label}</a>
                <ChevronRight />
              </span>
            ))}
          </nav>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badges}
        </div>
        {children && <div class="facts">{children}</div>}
      </div>
      {actions && <div class="row actions">{actions}</div>}
    </header>
  );
}

const InSectionContext = createContext(false);

/** Renders a group of cards under one heading. */
export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h2>{title}</h2>
      <InSectionContext.Provider value={true}>{children}</InSectionContext.Provider>
    </section>
  );
}

interface CardProps {
  title: string;
  description?: ComponentChildren;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, description, action, children }: CardProps) {
  const Heading = useContext(InSectionContext) ? "h3" : "h2";
  return (
    <section class="card">
      <header>
        <div>
          <Heading>{title}</Heading>
          {description && <p class="muted">{description}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

export function MoreLink({ href, children }: { href: string; children: ComponentChildren }) {
  return (
    <a class="more" href={href}>
      {children}
      <ChevronRight />
    </a>
  );
}

/** Renders `[name, value]` pairs as a description list. */
export function PropertyList({ items }: { items: [string, ComponentChildren][] }) {
  return (
    <dl class="properties">
      {items.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
