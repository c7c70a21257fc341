export const STYLE = `
:root {
  color-scheme: light dark;
  --paper: #fff; --ink: #1c2128; --faint: #59636e; --rule: #d8dde3; --accent: #2563c9; --wrong: #c8432b;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #14171c; --ink: #e4e8ed; --faint: #9aa4af; --rule: #343b44; --accent: #5b9bf5; --wrong: #f07b62;
  }
}
body {
  max-width: 68rem; margin: 2rem auto 4rem; padding: 0 1rem; overflow-wrap: anywhere;
  background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
}
h1 { margin: 0; }
section { margin-top: 2rem; border-top: 1px solid var(--rule); }
section > h2 { margin: 1rem 0 0.25rem; font-size: 1.2rem; }
p { max-width: 48rem; margin: 0.25rem 0; }
.summary { margin-top: 1rem; font-size: 1.1rem; }
.note { color: var(--faint); }
.table, .charts > * { max-width: 100%; padding-bottom: 0.25rem; overflow: auto hidden; }
table { margin-top: 0.75rem; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.75rem; border-bottom: 1px solid var(--rule); text-align: left; }
th, td { overflow-wrap: break-word; vertical-align: top; }
tr > :first-child { padding-left: 0; }
table .figures { text-align: right; }
td.figures { white-space: nowrap; }
figure { margin: 0; break-inside: avoid; }
.charts, .pictures { display: flex; flex-wrap: wrap; gap: 1.5rem; align-items: start; margin-top: 1rem; }
.charts :is(h2, h3) { margin: 0; font-size: 1rem; }
.charts svg { --plot-background: var(--paper) !important; }
.pictures figure { max-width: 100%; font-size: 0.8rem; }
.sheet { position: relative; width: fit-content; outline: 1px solid var(--rule); }
.sheet img { display: block; max-width: 100%; }
.sheet i { position: absolute; outline: 1px solid #c8432b; background: #c8432b22; }
blockquote { min-height: 4rem; margin: 0; padding: 0.5rem; outline: 1px solid var(--rule); font-family: serif; }
figcaption { margin-top: 0.3rem; color: var(--faint); }
.pictures figcaption :first-child { color: var(--ink); font-weight: 600; }
`;
