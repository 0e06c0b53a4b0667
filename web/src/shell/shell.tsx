import {
  Activity,
  Boxes,
  ChartColumn,
  FlaskConical,
  Layers,
  LayoutDashboard,
  Menu,
  Moon,
  Play,
  Search,
  Settings,
  Sun,
  SunMoon,
  Users,
  Zap,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { usePermission, useProject } from "../context";
import { formatDateTime } from "../format";
import { getLaneStatus } from "../parts/lanes";
import { buildCycleHref, buildHref, navigate, useLocation } from "../router";
import { StatusIcon } from "../ui/status";
import { PasswordButton, SignOutButton } from "./account";
import { SearchDialog } from "./search";
import { applyTheme, loadTheme, type Theme } from "./theme";

export function Brand() {
  return (
    <>
      <span class="logo">
        <Activity />
      </span>
      Testscope
    </>
  );
}

function PageLink({ to, icon: Icon, label }: { to: string; icon: LucideIcon; label: string }) {
  const { path } = useLocation();
  const isCurrent = path === to || path.startsWith(`${to}/`);
  return (
    <a class="nav-item" href={buildHref(to)} aria-current={isCurrent && "page"}>
      <Icon />
      {label}
    </a>
  );
}

function CycleLinks() {
  const { cycles, lanes } = useProject().overview;
  const { path } = useLocation();
  if (!cycles.length) return null;
  return (
    <nav class="cycle-links" aria-label="Cycles">
      <p>Cycles</p>
      {cycles.map(({ name }) => {
        // The API sorts failing lanes first, so the first match has the cycle's worst status.
        const worstLane = lanes.find((lane) => lane.cycle === name);
        const isCurrent = path === `/cycles/${encodeURIComponent(name)}`;
        return (
          <a
            key={name}
            class="nav-item"
            href={buildCycleHref(name)}
            aria-current={isCurrent && "page"}
          >
            {worstLane ? <StatusIcon status={getLaneStatus(worstLane)} /> : <Layers />}
            <span class="clip">{name}</span>
          </a>
        );
      })}
    </nav>
  );
}

function ProjectSelect() {
  const { projects, overview } = useProject();
  if (!projects.length) return null;
  return (
    <select
      aria-label="Project"
      value={overview.project}
      onChange={(event) => navigate(buildHref("/", { project: event.currentTarget.value }))}
    >
      {projects.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

const THEMES: Record<Theme, { icon: LucideIcon; next: Theme }> = {
  system: { icon: SunMoon, next: "dark" },
  dark: { icon: Moon, next: "light" },
  light: { icon: Sun, next: "system" },
};

function ThemeButton() {
  const [theme, setTheme] = useState(loadTheme);
  const { icon: Icon, next } = THEMES[theme];
  const switchTheme = () => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <button class="nav-item" onClick={switchTheme}>
      <Icon />
      Theme: {theme}
    </button>
  );
}

function Footer() {
  const {
    session: { user },
    manifest,
  } = useProject();
  return (
    <div class="sidebar-footer">
      {usePermission("administer") && <PageLink to="/settings" icon={Settings} label="Settings" />}
      <ThemeButton />
      {user?.has_password && <PasswordButton />}
      {user && <SignOutButton class="nav-item" userName={user.name} />}
      {manifest && <p>As of {formatDateTime(manifest.until)}</p>}
    </div>
  );
}

export function Shell({ offline, children }: { offline: boolean; children: ComponentChildren }) {
  const { path } = useLocation();
  const { manifest } = useProject();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const [isSearchOpen, setSearchOpen] = useState(false);
  const mainRef = useRef<HTMLElement>(null);
  const renderedPathRef = useRef(path);
  const focusPage = () => mainRef.current?.focus({ preventScroll: true });
  useEffect(() => {
    if (renderedPathRef.current === path) return;
    renderedPathRef.current = path;
    setMenuOpen(false);
    focusPage();
  }, [path]);
  return (
    <div class="shell">
      <header class="sidebar">
        <button class="button skip" onClick={focusPage}>
          Skip to the page
        </button>
        <a class="brand" href={buildHref("/")}>
          <Brand />
        </a>
        <button id="open-search" aria-label="Search tests" onClick={() => setSearchOpen(true)}>
          <Search />
          <span>Search tests</span>
          <kbd aria-hidden>/</kbd>
        </button>
        <button
          class="icon-button menu-button"
          aria-label="Menu"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        >
          <Menu />
        </button>
        <div class={`menu ${isMenuOpen ? "open" : ""}`}>
          {!manifest && (
            <nav aria-label="Server">
              <PageLink to="/projects" icon={Boxes} label="All projects" />
              <PageLink to="/teams" icon={Users} label="Teams" />
            </nav>
          )}
          <ProjectSelect />
          <nav aria-label="Pages">
            <PageLink to="/" icon={LayoutDashboard} label="Dashboard" />
            <PageLink to="/report" icon={ChartColumn} label="Report" />
            <PageLink to="/runs" icon={Play} label="Runs" />
            <PageLink to="/tests" icon={FlaskConical} label="Tests" />
            <PageLink to="/flaky" icon={Zap} label="Flaky tests" />
          </nav>
          <CycleLinks />
          <Footer />
        </div>
      </header>
      <main ref={mainRef} tabIndex={-1}>
        {offline && (
          <p class="notice interrupted" role="status">
            The server cannot be reached. This page updates again when it is back.
          </p>
        )}
        {manifest && manifest.filters.length > 0 && (
          <p class="notice accent">
            This saved copy is filtered by {new Intl.ListFormat("en").format(manifest.filters)}. Its
            figures and lists of tests cover only that. A run’s status and results are always
            complete.
          </p>
        )}
        {children}
      </main>
      {isSearchOpen && <SearchDialog onClose={() => setSearchOpen(false)} />}
    </div>
  );
}
