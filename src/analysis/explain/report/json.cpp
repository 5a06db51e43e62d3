#include <fmt/format.h>

#include "analysis/explain/report/report.hpp"
#include "base/escape.hpp"

namespace tracebraid::analysis {
namespace {

void append_integer(TextBuffer& out, std::int64_t number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

void append_bound(TextBuffer& out, std::int64_t error) {
  error == no_bound ? static_cast<void>(out << "null") : append_integer(out, error);
}

void append_text_or_null(TextBuffer& out, std::string_view text) {
  text.empty() ? static_cast<void>(out << "null") : append_json_string(out, text);
}

void append_texts(TextBuffer& out, const std::vector<std::string>& texts) {
  out << '[';
  for (const std::string& text : texts) {
    append_json_string(out << (&text == texts.data() ? "" : ", "), text);
  }
  out << ']';
}

void append_holdup(TextBuffer& out, const Holdup& holdup) {
  append_json_string(out << R"("source": )", holdup.source);
  append_text_or_null(out << R"(, "thread": )", holdup.thread);
  append_json_string(out << R"(, "state": )", to_string(holdup.state));
  append_text_or_null(out << R"(, "by": )", holdup.by);
}

void append_findings(TextBuffer& out, const Explained& explained) {
  const Findings& findings = explained.findings;
  out << fmt::format(
      R"({{"count": {}, "unfinished": {}, "min": {}, "median": {}, "p90": {}, "p99": {}, )"
      R"("max": {}, "slow_above": {}, "typical": {}, "worst": {}, "notes": )",
      explained.paths->size(), findings.unfinished, findings.shortest, findings.median,
      findings.percentile_90, findings.percentile_99, findings.longest, findings.slow_above,
      findings.typical, findings.worst);
  append_texts(out, findings.notes);
  out << R"(, "causes": [)";
  for (const Findings::Cause& cause : findings.causes) {
    append_holdup(out << (&cause == findings.causes.data() ? "\n  {" : ",\n  {"), cause);
    append_integer(out << R"(, "lost": )", cause.lost);
    append_text_or_null(out << R"(, "waiter": )", cause.waiter);
    out << R"(, "slices": {)";
    for (const SliceShare& slice : cause.slices) {
      append_json_string(out << (&slice == cause.slices.data() ? "" : ", "), slice.name);
      append_integer(out << ": ", slice.percent);
    }
    out << '}';
    append_text_or_null(out << R"(, "doubt": )", cause.doubt);
    out << fmt::format(R"(, "episodes": [{}]}})", fmt::join(cause.episodes, ", "));
  }
  out << "]}";
}

/// The members that the steps of each circumstance have in common.
std::vector<std::string> common_members(const Paths& paths) {
  std::vector<std::string> members;
  members.reserve(paths.circumstances.size());
  for (const Circumstance& what : paths.circumstances) {
    members.push_back(written_by([&](TextBuffer& out) {
      append_holdup(out << ", ", what);
      append_text_or_null(out << R"(, "slice": )", what.slice);
      out << R"(, "tid": )" << (what.tid ? std::to_string(*what.tid) : "null");
      append_text_or_null(out << R"(, "waiter": )", what.waiter);
    }));
  }
  return members;
}

void append_episode(TextBuffer& out, const Paths& paths, const Path& path,
                    const std::vector<std::string>& members) {
  paths.append_key(out << R"({"key": )", path);
  append_integer(out << R"(, "ts": )", path.time);
  append_integer(out << R"(, "dur": )", path.duration);
  append_bound(out << R"(, "dur_err": )", path.duration_error);
  out << R"(, "path": [)";
  for (const PathStep& step : path.steps) {
    append_integer(out << (&step == path.steps.data() ? "\n  " : ",\n  ") << R"({"ts": )",
                   step.time);
    append_integer(out << R"(, "dur": )", step.duration);
    append_bound(out << R"(, "err": )", step.error);
    out << members[step.circumstance];
    if (paths.circumstances[step.circumstance].state == StepState::message) {
      append_bound(out << R"(, "latency_err": )", step.latency_error);
    }
    out << '}';
  }
  out << "]}";
}

}  // namespace

void write_explanation_json(const Explained& explained, const TextSink& sink) {
  constexpr std::size_t bytes_in_a_write = std::size_t{64} << 10U;
  const Paths& paths = *explained.paths;
  const std::vector<std::string> members = common_members(paths);
  TextBuffer out;
  append_findings(out << R"({"summary": )", explained);
  out << ",\n"
      << R"("episodes": [)";
  Paths::Reader reader(paths);
  for (std::size_t number = 0; number < paths.size(); ++number) {
    append_episode(out << (number == 0 ? "\n" : ",\n"), paths, reader.read(number), members);
    if (out.size() >= bytes_in_a_write) {
      sink(view(out));
      out.clear();
    }
  }
  sink(view(out << "]}\n"));
}

}  // namespace tracebraid::analysis
