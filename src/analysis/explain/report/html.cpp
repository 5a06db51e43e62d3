#include <fmt/core.h>

#include <algorithm>

#include "analysis/columns.hpp"
#include "analysis/explain/report/pictures.hpp"
#include "analysis/explain/report/report.hpp"
#include "analysis/explain/report/wording.hpp"
#include "base/escape.hpp"
#include "base/html_page.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::analysis {
namespace {

// With these a page stays at a few megabytes.
constexpr std::size_t most_causes_on_a_page = 50;
constexpr std::size_t most_waterfalls = 500;
constexpr std::size_t most_shares_on_a_page = 20;

constexpr std::string_view explanation_style = R"(
body{max-width:1040px;margin:20px auto;padding:0 20px;overflow-wrap:anywhere}
h1{font-size:19px;line-height:1.3;margin:0}h2{font-size:16px;margin:22px 0 4px}p,figcaption{margin:4px 0;color:var(--soft)}
code,pre{font:.92em ui-monospace,monospace;background:var(--card);border-radius:3px;padding:1px 4px}
pre{white-space:pre-wrap;padding:6px 8px;margin:4px 0;font-size:12px;user-select:all}
details{border-top:1px solid var(--rule);padding:5px 0}details details{border:0;margin-left:16px;color:var(--soft)}summary{cursor:pointer}
figure{margin:6px 0 2px}figcaption{font-size:13px}table{border-collapse:collapse;margin:6px 0}
td{padding:2px 14px 2px 0;vertical-align:top}td:nth-child(-n+2){text-align:right;white-space:nowrap}
.note{color:var(--ink);border-left:3px solid #c76a00;padding-left:8px}
.legend{float:right;font-size:12px;font-weight:400;color:var(--soft);margin-top:4px}.legend i{margin-left:12px}
i{display:inline-block;width:10px;height:10px;border-radius:2px;margin-right:6px;background:currentColor}
svg{display:block;width:100%}rect{fill:currentColor}text{font-size:11px;fill:var(--soft)}
.end{text-anchor:end}.middle{text-anchor:middle}.ink{fill:var(--ink)}.on{fill:#fff;pointer-events:none}
.grid{stroke:var(--rule)}.link{stroke:var(--soft);stroke-width:.6}.fence{stroke:var(--soft);stroke-dasharray:3 3}
.running{color:#1f8050}.preempted{color:#c4500b}.interrupted{color:#a23ba8}.message{color:#1f6fc9}
.sleeping{color:#8a7219}.unknown{color:#6f7884}.usual{color:#8fa3bb}.slow{color:#cf3b3b}
)";

/// Escapes a sentence, and shows what it has in backticks as code.
std::string marked_up(std::string_view sentence) {
  std::string html;
  bool is_code = false;
  for (const char letter : html_escaped(sentence)) {
    if (letter == '`') {
      html += is_code ? "</code>" : "<code>";
      is_code = !is_code;
    } else {
      html += letter;
    }
  }
  return is_code ? html + "</code>" : html;
}

std::string swatch(StepState state) {
  return fmt::format(R"(<i class="{}"></i>)", to_string(state));
}

std::string note_paragraph(const std::string& note) {
  return note.empty() ? "" : R"(<p class="note">)" + marked_up(note) + "</p>\n";
}

class ExplanationPage {
public:
  ExplanationPage(const Explained& explained, std::string_view view_command)
      : explained_(explained), view_command_(view_command) {}

  std::string html() {
    std::string page = html_page_head("tracebraid explain", explanation_style);
    page += "<h1>" + html_escaped(headline_of(explained_)) + "</h1>\n";
    if (paths_.size() > 1) {
      page += "<p>" + html_escaped(spread_of(findings_)) + "</p>\n" + histogram_of(explained_);
    }
    for (const std::string& note : findings_.notes) {
      page += note_paragraph(note);
    }
    if (!findings_.causes.empty()) {
      page += heading("Against a typical episode") + causes();
    }
    page += breakdown(paths_.size() == 1 ? "Where the time went" : "A typical episode",
                      findings_.typical);
    if (findings_.causes.empty() && findings_.worst != findings_.typical) {
      page += breakdown("The worst episode", findings_.worst);
    }
    return page + "</body></html>\n";
  }

private:
  static std::string heading(std::string_view title) {
    std::string legend;
    for (int state = 0; state <= static_cast<int>(StepState::unknown); ++state) {
      legend += swatch(static_cast<StepState>(state));
      legend += to_string(static_cast<StepState>(state));
    }
    return fmt::format(R"(<h2>{}<span class="legend">{}</span></h2>)"
                       "\n",
                       title, legend);
  }

  std::string figure(std::string_view role, std::size_t number, std::int64_t span) {
    const Path& path = reader_.read(number);
    return fmt::format("<figure><figcaption>{}{}, {}</figcaption>{}</figure>\n", role,
                       html_escaped(label_of(paths_, path, number)), format_duration(path.duration),
                       waterfall_of(paths_, path, span));
  }

  std::string command(std::size_t number) {
    return view_command_.empty()
               ? ""
               : "<pre>" + html_escaped(command_to_view(view_command_, reader_.read(number))) +
                     "</pre>\n";
  }

  std::string causes() {
    const std::size_t shown = std::min(findings_.causes.size(), most_causes_on_a_page);
    std::size_t slow = 0;
    for (const Findings::Cause& cause : findings_.causes) {
      slow += cause.episodes.size();
    }
    std::string html;
    for (const Findings::Cause& cause : std::span(findings_.causes).first(shown)) {
      const std::size_t drawn = cause.episodes.size() * std::min(slow, most_waterfalls) / slow;
      html += fmt::format("<details{}><summary>{}{}</summary>\n{}{}</details>\n",
                          html.empty() ? " open" : "", swatch(cause.state),
                          marked_up(sentence_of(paths_, cause)), note_paragraph(cause.doubt),
                          episodes_of(cause, drawn));
    }
    if (shown != findings_.causes.size()) {
      html += fmt::format("<p><code>--json</code> lists {}.</p>\n",
                          counted(findings_.causes.size() - shown, "other cause"));
    }
    return html;
  }

  /// All on the scale of the worst.
  std::string episodes_of(const Findings::Cause& cause, std::size_t drawn) {
    const std::size_t worst = cause.episodes.front();
    const std::int64_t span = paths_.duration_of(worst);
    std::string html = figure("The worst: ", worst, span);
    html += figure("A typical one: ", findings_.typical, span);
    html += command(worst);
    if (drawn > 1) {
      html += fmt::format("<details><summary>The {} {}</summary>\n",
                          drawn == cause.episodes.size() ? "other" : "next", drawn - 1);
      for (const std::size_t number : std::span(cause.episodes).subspan(1, drawn - 1)) {
        html += figure("", number, span);
      }
      html += "</details>\n";
    }
    return html;
  }

  std::string breakdown(std::string_view title, std::size_t number) {
    const std::int64_t duration = paths_.duration_of(number);
    std::string html = heading(title) + figure("", number, duration) + "<table>\n";
    std::vector<Share> shares = shares_of(paths_, reader_.read(number));
    shares.resize(std::min(shares.size(), most_shares_on_a_page));
    for (const Share& share : shares) {
      html += fmt::format("<tr><td>{}<td>{}<td>{}{}\n", format_duration(share.time),
                          percent(share.time, duration), swatch(share.holdup.state),
                          marked_up(sentence_of(paths_, share)));
    }
    return html + "</table>\n" + command(number);
  }

  const Explained& explained_;
  const Paths& paths_ = *explained_.paths;
  const Findings& findings_ = explained_.findings;
  std::string_view view_command_;
  Paths::Reader reader_{paths_};
};

}  // namespace

std::string explanation_page(const Explained& explained, std::string_view view_command) {
  return ExplanationPage(explained, view_command).html();
}

}  // namespace tracebraid::analysis
