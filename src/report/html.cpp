#include "html.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace pgoloop::report {
namespace {

constexpr std::size_t rows_without_search = 8;

constexpr const char* style = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1b1f24; --soft: #59636e; --line: #d5dbe1; --panel: #f3f5f7;
  --cool: #1f66c1; --hot: #c8480b; }
@media (prefers-color-scheme: dark) { :root { --page: #12161b; --ink: #e4e9ee; --soft: #9aa5b1; --line: #333c46; --panel: #1e242c;
  --cool: #58a2f5; --hot: #f58a4b; } }
body { margin: 0 auto; padding: 1rem 1.5rem 3rem; max-width: 70rem; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { font-size: 1.6rem; margin: .6rem 0; } h2 { font-size: 1.15rem; margin: 1.6rem 0 .4rem; padding-top: .8rem; border-top: 1px solid var(--line); }
p { margin: .25rem 0; overflow-wrap: anywhere; } figcaption, output, th, .axis { color: var(--soft); font-size: .8rem; }
:focus-visible { outline: 2px solid var(--ink); outline-offset: 1px; z-index: 1; }
.rows { max-height: 17rem; overflow: auto; margin: .5rem 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; font-size: .85rem; }
th { position: sticky; top: 0; background: var(--panel); text-align: left; }
td, th { padding: .2rem .6rem; border-bottom: 1px solid var(--line); white-space: nowrap; } td:last-child { width: 100%; }
input, select, button { font: inherit; padding: .2rem .5rem; margin: .4rem .4rem 0 0; }
figure { margin: .6rem 0; } .charts { display: flex; flex-wrap: wrap; gap: 0 2rem; } .charts figure { flex: 1 1 18rem; max-width: 22rem; }
svg { width: 100%; max-width: 42rem; display: block; overflow: visible; } svg text { fill: var(--soft); font-size: 12px; }
.mark { fill: var(--soft); stroke: var(--soft); } .faster, .a { fill: var(--cool); stroke: var(--cool); } .slower, .b { fill: var(--hot); stroke: var(--hot); }
.rule { stroke: var(--line); fill: none; }
.flame { position: relative; } .flame div { position: absolute; height: 19px; box-sizing: border-box; padding: 0 3px; overflow: hidden;
  white-space: nowrap; text-overflow: ellipsis; font-size: 12px; line-height: 19px; border-right: 1px solid var(--page); }
)css";

constexpr const char* script = R"js(
for (const box of document.querySelectorAll('input[type=search]')) {
  const rows = [...box.nextElementSibling.nextElementSibling.querySelectorAll('tbody tr')];
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every(word => row.textContent.toLowerCase().includes(word));
    box.nextElementSibling.value = rows.filter(row => !row.hidden).length + ' of ' + rows.length;
  };
}
for (const flame of document.querySelectorAll('.flame')) {
  const frames = [...flame.children];
  flame.onmouseover = event => { if (event.target.title) flame.nextElementSibling.value = event.target.title; };
  flame.addEventListener('focusin', flame.onmouseover);
  flame.onkeydown = event => {
    const at = frames.indexOf(event.target), depth = +event.target.dataset.depth;
    const before = frames.slice(0, at).reverse(), after = frames.slice(at + 1);
    const next = { ArrowUp: before.find(f => f.dataset.depth == depth - 1), ArrowDown: after.slice(0, 1).find(f => f.dataset.depth > depth),
      ArrowLeft: before.find(f => f.dataset.depth == depth), ArrowRight: after.find(f => f.dataset.depth == depth) }[event.key];
    if (next) { event.preventDefault(); next.focus(); }
  };
}
)js";

}  // namespace

std::string escape(const std::string& text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(printable(text), stream);
  return escaped;
}

std::string html_table(const Table& table, const std::string& name) {
  std::string html;
  if (table.size() > rows_without_search)
    html =
        fmt::format(R"(<input type="search" placeholder="Search" aria-label="Search {}"><output></output>)",
                    escape(name));
  html += fmt::format(R"(<div class="rows" tabindex="0" role="region" aria-label="{}"><table><thead>)",
                      escape(name));
  for (const Strings& row : table) {
    const bool is_heading = &row == &table.front();
    html += "<tr>";
    for (const std::string& cell : row) html += (is_heading ? "<th>" : "<td>") + escape(cell) + " ";
    html += is_heading ? "</thead><tbody>\n" : "\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title><style>{}</style>
<main>
{}</main>
<script>{}</script>
</html>
)",
                     escape(title), style, body, script);
}

}  // namespace pgoloop::report
