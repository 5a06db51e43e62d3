#include "base/html_page.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"

namespace tracebraid {

std::string html_page_head(std::string_view title, std::string_view style, Scripts scripts) {
  constexpr std::string_view common_style = R"(
:root{color-scheme:light dark;--ink:#1c2430;--soft:#5b6675;--rule:#dde2e9;--page:#fff;--card:#f1f4f8}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--soft:#9aa5b4;--rule:#333c49;--page:#14181e;--card:#232a35}}
body{font:14px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--page)})";
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{}">
<title>{}</title>
<style>{}{}</style></head><body>
)",
                     scripts == Scripts::own ? "; script-src 'unsafe-inline'" : "",
                     html_escaped(title), common_style, style);
}

}  // namespace tracebraid
