#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/escape.hpp"
#include "base/html_page.hpp"
#include "clock/report/chart.hpp"
#include "clock/report/wording.hpp"

namespace tracebraid {
namespace clock {
namespace {

using PairKind = ClockReport::Observation::Kind;

constexpr std::string_view page_style = R"(
:root{--band:#d5e6f7;--sent:#1565c0;--received:#c76a00;--both:#00806a;--bad:#c62828}
@media(prefers-color-scheme:dark){:root{--band:#223b56;--sent:#6ab0ff;--received:#ffb14e;--both:#45d0b5;--bad:#ff7b72}}
body{max-width:1080px;margin:20px auto;padding:0 20px;overflow-wrap:anywhere}
h1{font-size:22px;margin:0}h2{font-size:16px;margin:24px 0 2px}p{margin:4px 0;color:var(--soft)}
table{border-collapse:collapse;width:100%;margin:8px 0}
th,td{text-align:left;padding:4px 14px 4px 0;border-bottom:1px solid var(--rule);vertical-align:top;overflow-wrap:break-word}
td:nth-child(3),td:nth-child(4){white-space:nowrap}
th{color:var(--soft);font-weight:500}.note{color:var(--ink);border-left:3px solid var(--received);padding-left:8px}
.charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),1fr));gap:6px 20px;margin-top:8px}
figure{margin:0}figcaption{font-size:13px;color:var(--soft)}figcaption b{color:var(--ink);margin-right:6px}
svg text{font-size:11px;fill:var(--soft)}.grid{stroke:var(--rule)}.band{fill:var(--band);color:var(--band)}
.line{fill:none;stroke:currentColor;stroke-width:1.5}.dots{stroke:currentColor;stroke-width:3;stroke-linecap:round}
.fit{color:var(--ink)}.sent{color:var(--sent)}.received{color:var(--received)}.both{color:var(--both)}.bad{color:var(--bad)}
.graph{overflow-x:auto;margin:10px 0}.graph rect{fill:var(--card);stroke:var(--soft)}
.graph .reference{stroke:var(--sent);stroke-width:2}.graph .name{font-size:13px;fill:var(--ink)}
.graph path{fill:none;stroke:var(--soft);stroke-width:1.3}.graph .weak{stroke-dasharray:4 4}
)";

/// Draws the clocks as a tree that grows to the right from the reference.
class GraphPicture {
public:
  explicit GraphPicture(const ClockReport& report) : report_(report) {
    std::multimap<std::string_view, const ClockReport::Clock*> children;
    for (const ClockReport::Clock& clock : report.clocks) {
      children.emplace(clock.path.size() > 1 ? std::string_view(clock.path[1]) : "", &clock);
    }
    std::vector<std::pair<const ClockReport::Clock*, int>> waiting;
    const auto push_children = [&](std::string_view label, int depth) {
      const auto [first, end] = children.equal_range(label);
      for (auto child = end; child != first;) {
        waiting.emplace_back((--child)->second, depth);
      }
      return first != end;
    };
    push_children("", 0);
    while (!waiting.empty()) {
      const auto [clock, depth] = waiting.back();
      waiting.pop_back();
      if (corners_.try_emplace(clock->label, Point{2 + depth * column, 2 + rows_ * row}).second) {
        columns_ = std::max(columns_, depth + 1);
        rows_ += push_children(clock->label, depth + 1) ? 0 : 1;
      }
    }
  }

  [[nodiscard]] std::string svg() const {
    std::string marks;
    for (const ClockReport::Link& link : report_.links) {
      marks += link.on_path ? "" : cycle(link);
    }
    for (const ClockReport::Clock& clock : report_.clocks) {
      marks += corners_.contains(clock.label) ? hop(clock) + box(clock) : "";
    }
    return fmt::format(R"(<div class="graph"><svg width="{}" height="{}" role="img">{}</svg></div>)"
                       "\n",
                       (columns_ - 1) * column + box_width + 4, rows_ * row + 12, marks);
  }

private:
  static constexpr double box_width = 224;
  static constexpr double box_height = 42;
  static constexpr double column = 380;
  static constexpr double row = 54;

  [[nodiscard]] std::string box(const ClockReport::Clock& clock) const {
    constexpr std::size_t longest = 30;
    const Point at = corners_.at(clock.label);
    const std::string& label = clock.label;
    const bool is_reference = clock.evidence == Evidence::reference;
    const std::string bound = bound_in_words(clock);
    return fmt::format(
        R"(<g><title>{}</title><rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="6"/>)"
        R"(<text class="name" x="{}" y="{}">{}</text><text x="{}" y="{}">{}</text></g>)",
        html_escaped(label),
        is_reference  ? "reference"
        : clock.bound ? ""
                      : "weak",
        at.t, at.v, box_width, box_height, at.t + 10, at.v + 18,
        html_escaped(label.size() > longest
                         ? label.substr(0, 12) + "…" + label.substr(label.size() - 16)
                         : label),
        at.t + 10, at.v + 34,
        is_reference  ? "the reference"
        : clock.bound ? bound.substr(0, bound.find(','))
                      : "no bound");
  }

  [[nodiscard]] std::string hop(const ClockReport::Clock& clock) const {
    if (clock.path.size() < 2 || !corners_.contains(clock.path[1])) {
      return "";
    }
    const Point from = corners_.at(clock.label);
    const Point to = corners_.at(clock.path[1]);
    const bool fitted =
        clock.evidence == Evidence::snapshots || clock.evidence == Evidence::matched_events;
    std::string words = fitted ? pairs_in_words(clock.evidence, clock.pairs, 0)
                               : std::string(to_string(clock.evidence));
    std::ranges::replace(words, '_', ' ');
    return fmt::format(
        R"(<path class="{}" d="M{} {}H{}V{}h-16l7-4m-7 4l7 4"/><text x="{}" y="{}" text-anchor="end">{}</text>)",
        clock.bound ? "" : "weak", from.t, from.v + box_height / 2, to.t + box_width + 16,
        to.v + box_height / 2, from.t - 8, from.v + box_height / 2 - 6, words);
  }

  [[nodiscard]] std::string cycle(const ClockReport::Link& link) const {
    if (!corners_.contains(link.from) || !corners_.contains(link.to)) {
      return "";
    }
    const Point a = corners_.at(link.from);
    const Point b = corners_.at(link.to);
    return fmt::format(R"(<path class="weak" d="M{} {}Q{} {} {} {}"/>)", a.t + box_width / 2,
                       a.v + box_height, (a.t + b.t + box_width) / 2,
                       std::max(a.v, b.v) + box_height + 36, b.t + box_width / 2, b.v + box_height);
  }

  const ClockReport& report_;
  std::map<std::string_view, Point> corners_;
  int rows_ = 0;
  int columns_ = 1;
};

/// The four plots of one link. Time runs from its first sample.
class LinkCharts {
public:
  explicit LinkCharts(const ClockReport::Link& link)
      : link_(link),
        time_{Axis::Unit::nanoseconds, 0, std::max(since_start(link.samples.back().time), 1.0)} {}

  [[nodiscard]] std::string html() const {
    return "<div class=\"charts\">" + offset() + evidence() + drift() + latency() + "</div>\n";
  }

private:
  [[nodiscard]] double since_start(std::int64_t time) const {
    return minus(time, link_.samples[0].time);
  }

  [[nodiscard]] static std::string key(std::string_view style, std::string_view mark,
                                       std::string_view text) {
    return fmt::format(R"(<span class="{}">{}</span>&nbsp;{} )", style, mark, text);
  }

  [[nodiscard]] std::string offset() const {
    std::vector<Point> points;
    std::vector<double> values;
    for (const ClockReport::Sample& sample : link_.samples) {
      values.push_back(minus(sample.offset, link_.samples[0].offset));
      points.push_back({since_start(sample.time), values.back()});
    }
    Chart chart("Offset over time", time_, Axis::around(Axis::Unit::nanoseconds, values, 100));
    chart.line(points, "fit");
    return chart.figure("beyond the first, " + signed_duration(link_.samples[0].offset));
  }

  [[nodiscard]] std::string drift() const {
    std::vector<Point> points;
    std::vector<double> values;
    for (const ClockReport::Sample& sample : link_.samples) {
      values.push_back(sample.drift_ppm);
      points.push_back({since_start(sample.time), sample.drift_ppm});
    }
    // A step is no drift, and must not set the scale.
    const double usual = median(values);
    std::erase_if(values, [usual](double value) { return std::abs(value - usual) > 1000; });
    Chart chart("Drift", time_, Axis::around(Axis::Unit::ppm, values, 0.4));
    chart.line(points, "fit");
    return chart.figure("in ppm; above zero, " + html_escaped(link_.from) + " runs fast");
  }

  [[nodiscard]] std::vector<Point> residuals(std::span<const ClockReport::Observation> all,
                                             std::optional<PairKind> kind) const {
    std::vector<Point> points;
    for (const ClockReport::Observation& seen : all) {
      if (kind.value_or(seen.kind) == seen.kind) {
        points.push_back({since_start(seen.time), static_cast<double>(seen.residual)});
      }
    }
    return points;
  }

  [[nodiscard]] std::string evidence() const {
    constexpr double open = 1e30;
    std::vector<double> distances;
    for (const ClockReport::Observation& seen : link_.kept) {
      distances.push_back(std::abs(static_cast<double>(seen.residual)));
    }
    std::vector<Point> band(2 * link_.samples.size());
    std::vector<double> widths;
    for (std::size_t i = 0; i < link_.samples.size(); ++i) {
      const ClockReport::Sample& sample = link_.samples[i];
      band[i] = {since_start(sample.time),
                 sample.above ? static_cast<double>(*sample.above) : open};
      band[band.size() - 1 - i] = {band[i].t,
                                   sample.below ? -static_cast<double>(*sample.below) : -open};
      widths.push_back(
          static_cast<double>(std::max(sample.above.value_or(0), sample.below.value_or(0))));
    }
    const double reach = 1.4 * std::max({quantile(distances, 0.85), quantile(widths, 0.75), 10.0});
    Chart chart("Evidence around the fit", time_, {Axis::Unit::nanoseconds, -reach, reach});
    chart.area(band, "band");
    chart.line(std::array{Point{time_.low, 0}, Point{time_.high, 0}}, "fit");
    std::string legend = key("band", "■", "error band");
    using Style = std::tuple<PairKind, std::string_view, std::string_view>;
    for (const auto& [kind, style, name] :
         {Style{PairKind::sent, "sent", "sent"}, Style{PairKind::received, "received", "received"},
          Style{PairKind::simultaneous, "both", "read together"}}) {
      if (const std::vector<Point> points = residuals(link_.kept, kind); !points.empty()) {
        chart.dots(points, style);
        legend += key(style, "●", name);
      }
    }
    chart.crosses(residuals(link_.rejected, {}), "bad");
    return chart.figure(legend + (link_.rejected.empty() ? "" : key("bad", "×", "rejected")));
  }

  [[nodiscard]] std::string latency() const {
    double longest = 0;
    for (const ClockReport::Latencies* way : {&link_.sent, &link_.received}) {
      longest = std::max(longest, way->percentiles.size() > 100
                                      ? static_cast<double>(way->percentiles[98]) + 1
                                      : 0);
    }
    if (longest <= 0) {
      return "";
    }
    Chart chart("Latency distribution", {Axis::Unit::nanoseconds, 0, 1.1 * longest},
                {Axis::Unit::percent, 0, 102});
    std::string legend;
    for (const ClockReport::Latencies* way : {&link_.sent, &link_.received}) {
      const std::string_view style = way == &link_.sent ? "sent" : "received";
      std::vector<Point> points;
      for (const std::int64_t percentile : way->percentiles) {
        points.push_back({static_cast<double>(percentile), static_cast<double>(points.size())});
      }
      chart.line(points, style);
      legend += key(style, "●", fmt::format("{} {}", way->messages, style));
    }
    return chart.figure(legend);
  }

  const ClockReport::Link& link_;
  Axis time_;
};

std::string table_row(std::string_view tag, std::initializer_list<std::string> cells) {
  std::string html = "<tr>";
  for (const std::string& cell : cells) {
    html += fmt::format("<{0}>{1}</{0}>", tag, html_escaped(cell));
  }
  return html + "</tr>\n";
}

std::string notes_html(std::span<const std::string> notes) {
  std::string html;
  for (const std::string& note : notes) {
    html += "<p class=\"note\">" + html_escaped(note) + "</p>\n";
  }
  return html;
}

std::string link_html(const ClockReport::Link& link) {
  std::string html = fmt::format(
      "<section><h2>{} → {}</h2>\n<p>{}{}.{}</p>\n{}", html_escaped(link.from),
      html_escaped(link.to), pairs_in_words(link.evidence, link.pairs, link.rejected_pairs),
      link.on_path ? "" : ", on no clock's path",
      link.assumption.empty() ? "" : " Assuming: " + html_escaped(link.assumption) + ".",
      notes_html(link.notes));
  html += link.samples.empty() ? "" : LinkCharts(link).html();
  if (!link.rejected.empty()) {
    html += fmt::format("<details><summary>Rejected pairs ({} of {})</summary><table>",
                        link.rejected.size(), link.rejected_pairs);
    html += table_row("th", {"Time on " + link.from, "Pair"});
    for (const ClockReport::Observation& pair : link.rejected) {
      html += table_row("td", {exact_seconds(pair.time), rejection_in_words(pair)});
    }
    html += "</table></details>\n";
  }
  return html + "</section>\n";
}

std::string story_html(const ClockReport& report) {
  std::string items;
  for (const ClockReport::Clock& clock : report.clocks) {
    for (const ClockReport::Change& change : clock.changes) {
      items += "<li>" + html_escaped(clock.label + " " + change.text) + "</li>\n";
    }
  }
  return items.empty() ? ""
                       : "<h2>What happened</h2>\n<p>Times count from the timeline's first "
                         "event.</p>\n<ul>" +
                             items + "</ul>\n";
}

std::string clocks_html(const ClockReport& report) {
  std::string html =
      "<table>" + table_row("th", {"Clock", "How it is placed", "Offset", "Drift", "Bound"});
  std::string notes;
  for (const ClockReport::Clock& clock : report.clocks) {
    const bool is_fitted = clock.pairs != 0;
    html += table_row(
        "td", {clock.label, how_placed(clock), signed_duration(clock.offset), drift_in_words(clock),
               bound_in_words(clock) +
                   (is_fitted || clock.assumption.empty() ? "" : ": " + clock.assumption)});
    notes += is_fitted ? "" : notes_html(clock.notes);
  }
  return html + "</table>\n" + notes;
}

}  // namespace
}  // namespace clock

std::string to_html(const ClockReport& report) {
  std::string html = html_page_head("tracebraid clocks", clock::page_style) + "<h1>Clocks</h1>\n";
  if (report.clocks.empty()) {
    return html + "<p>No source has a clock.</p></body></html>\n";
  }
  html += fmt::format("<p>The timeline is {}, in nanoseconds from {}.</p>\n",
                      html_escaped(report.reference),
                      report.absolute ? "the Unix epoch" : "that clock's zero");
  html += clock::GraphPicture(report).svg() + clock::clocks_html(report);
  for (const ClockReport::Rule& rule : report.rules) {
    html += fmt::format("<p><code>--match '{}'</code>{}</p>\n", html_escaped(rule.text),
                        clock::outcome_in_words(rule));
  }
  html += clock::story_html(report);
  for (const ClockReport::Link& link : report.links) {
    html += clock::link_html(link);
  }
  return html + "</body></html>\n";
}

}  // namespace tracebraid
