#include "tracebraid/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "match/align.hpp"
#include "match/rules/rule.hpp"
#include "pipeline/choose_readers.hpp"
#include "pipeline/formats.hpp"
#include "pipeline/rig_file.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid {
namespace {

using std::chrono::nanoseconds;
using Text = std::string_view;

/// Thrown by the parsers below; `Options::set` adds the option and its form.
struct Malformed {
  Text expected;
};

template <typename T>
T required(std::optional<T> parsed, Text expected) {
  if (!parsed) {
    throw Malformed{expected};
  }
  return *parsed;
}

std::uint64_t number_within(Text text, std::uint64_t least, std::uint64_t most, Text expected) {
  const auto number = parse_unsigned(text);
  return required(number >= least && number <= most ? number : std::nullopt, expected);
}

nanoseconds duration_of(Text text) {
  return nanoseconds(required(parse_duration(text), "a duration such as 20us or -1.5ms"));
}

std::pair<std::string, std::string> assignment_of(Text text) {
  const std::size_t equals = text.rfind('=');
  if (equals == Text::npos || trim(text.substr(0, equals)).empty() ||
      trim(text.substr(equals + 1)).empty()) {
    throw Malformed{"something on both sides of \"=\""};
  }
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

TimePoint time_point_of(Text text) {
  const auto duration = parse_duration(text);
  return {nanoseconds(required(
              duration ? duration : parse_date(text),
              "nanoseconds, +1.5s from the start, or a date such as 2026-03-01T12:00:00.5Z")),
          trim(text).starts_with('+')};
}

template <typename Enum>
Enum choice_of(Text text, std::initializer_list<Text> names) {
  const auto* name = std::ranges::find(names, text);
  if (name == names.end()) {
    throw Malformed{"one of those words"};
  }
  return static_cast<Enum>(name - names.begin());
}

Image image_of(Text text) {
  const std::size_t at = text.rfind('@');
  if (at == Text::npos || text.find('=', at) == Text::npos) {
    return {.path = std::string(text)};
  }
  Image image{.path = std::string(text.substr(0, at))};
  for (const Text setting : split(text.substr(at + 1), ',')) {
    const auto [key, value] = assignment_of(setting);
    if (key == "address") {
      image.address = required(parse_unsigned(value), "a number as the address");
    } else if (key == "vmid" || key == "context") {
      (key == "vmid" ? image.vmid : image.context_id) = static_cast<std::uint32_t>(number_within(
          value, 0, std::numeric_limits<std::uint32_t>::max(), "a number of at most 32 bits"));
    } else {
      throw Malformed{"vmid, context or address after \"@\""};
    }
  }
  return image;
}

double positive_real_of(Text text) {
  double value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ptr != text.data() + text.size() || !std::isfinite(value) || value <= 0) {
    throw Malformed{"a number above 0"};
  }
  return value;
}

struct OptionRow {
  OptionHelp help;
  void (*apply)(Options&, Text);
};

constexpr Text clock_group = "Clocks";
constexpr Text decoding_group = "Decoding";
constexpr Text selection_group = "Selection";
constexpr Text episode_group =
    "Episodes (for explain, the track \"Critical path\" and the table paths)";

constexpr auto option_rows = std::to_array<OptionRow>({
    {{"reference", "SOURCE[/CLOCK]", clock_group,
      "The timeline's clock (default: the first input's)"},
     [](Options& o, Text text) { o.reference = text; }},
    {{"clock-model", "fit|perfetto", clock_group,
      "Follow drift (fit, the default), or do as Perfetto does"},
     [](Options& o, Text text) {
       o.clock_model = choice_of<ClockModel>(text, {"fit", "perfetto"});
     }},
    {{"match", "RULE", clock_group,
      "Align by events: 'send(id) -> recv(id) min 20us', 'a(n) = b(n) within 2us', packets, tcp, "
      "ros2 or "
      "auto"},
     [](Options& o, Text text) {
       match::check_rule(text);
       o.matches.emplace_back(text);
     }},
    {{"same-clock", "A/CLOCK=B/CLOCK", clock_group, "These two are one clock"},
     [](Options& o, Text text) { o.same_clocks.push_back(assignment_of(text)); }},
    {{"offset", "SOURCE=+1.5ms", clock_group, "Add this to the source's times"},
     [](Options& o, Text text) {
       const auto [source, value] = assignment_of(text);
       o.offsets[source] = duration_of(value);
     }},
    {{"frequency", "SOURCE=50MHz", clock_group, "The rate of the source's counter"},
     [](Options& o, Text text) {
       const auto [source, value] = assignment_of(text);
       o.frequencies[source] = required(parse_frequency(value), "a rate such as 50MHz or 32768");
     }},
    {{"counter-bits", "SOURCE=32[@24MHz]", clock_group,
      "The true width of the source's counter, and its rate if the timestamps are scaled from it"},
     [](Options& o, Text text) {
       const auto [source, value] = assignment_of(text);
       const std::size_t at = value.find('@');
       o.counter_bits[source] = static_cast<unsigned>(
           number_within(trim(Text(value).substr(0, at)), 1, 64, "a width from 1 to 64"));
       o.counter_rates.erase(source);
       if (at != Text::npos) {
         o.counter_rates[source] =
             required(parse_frequency(value.substr(at + 1)), "a rate such as 24MHz after \"@\"");
       }
     }},
    {{"max-wander", "PPM_PER_SECOND", clock_group,
      "How fast a clock's rate may change; bounds assume it"},
     [](Options& o, Text text) { o.max_wander = positive_real_of(text); }},
    {{"max-error", "DURATION", clock_group, "Fail if an event's bound is wider, or unknown"},
     [](Options& o, Text text) {
       o.max_error = duration_of(text);
       if (o.max_error->count() < 0) {
         throw Malformed{"a duration that is not negative"};
       }
     }},
    {{"metadata", "FILE", decoding_group, "CTF metadata for streams that come without"},
     [](Options& o, Text text) { o.metadata = text; }},
    {{"image", "FILE[@vmid=1,context=0x4b001,address=0x8000]", decoding_group,
      "Program code and symbols"},
     [](Options& o, Text text) { o.images.push_back(image_of(text)); }},
    {{"symbols", "FOLDER", decoding_group,
      "Find programs and debug files here, by build id, debug link or path"},
     [](Options& o, Text text) { o.symbols.emplace_back(text); }},
    {{"trace-unit", "PROTOCOL,KEY=VALUE,...", decoding_group,
      "A source in a bare CoreSight buffer"},
     [](Options& o, Text text) { o.trace_units.emplace_back(text); }},
    {{"detail", "calls|ranges|instructions", decoding_group,
      "How finely program flow becomes events"},
     [](Options& o, Text text) {
       o.detail = choice_of<Detail>(text, {"calls", "ranges", "instructions"});
     }},
    {{"threads", "N", decoding_group, "Threads to use (default: one for each core)"},
     [](Options& o, Text text) {
       o.threads = static_cast<unsigned>(number_within(text, 0, 1024, "a number up to 1024"));
     }},
    {{"strict", "", decoding_group, "Fail on damaged input instead of salvaging it"},
     [](Options& o, Text text) {
       o.strict = choice_of<bool>(text, {"false", "true"});
     }},
    {{"no-cache", "", decoding_group, "Neither use nor make the index that speeds up later runs"},
     [](Options& o, Text text) {
       o.no_cache = choice_of<bool>(text, {"false", "true"});
     }},
    {{"begin", "TIME", selection_group,
      "Keep events from here: nanoseconds, +1.5s from the start, or a date"},
     [](Options& o, Text text) { o.begin = time_point_of(text); }},
    {{"end", "TIME", selection_group, "Keep events up to and including this time"},
     [](Options& o, Text text) { o.end = time_point_of(text); }},
    {{"event", "GLOB", selection_group, "Keep events with such a name"},
     [](Options& o, Text text) { o.events.emplace_back(text); }},
    {{"source", "NAME", selection_group, "Keep events of this source"},
     [](Options& o, Text text) { o.sources.emplace_back(text); }},
    {{"from", "EVENT(KEY)", episode_group,
      "An episode begins with this event, written as in --match"},
     [](Options& o, Text text) {
       static_cast<void>(match::parse_pattern("from", text));
       o.episodes.from = text;
     }},
    {{"to", "EVENT(KEY)", episode_group, "It ends with the next such event that has the same key"},
     [](Options& o, Text text) {
       static_cast<void>(match::parse_pattern("to", text));
       o.episodes.to = text;
     }},
    {{"slice", "GLOB", episode_group, "Each slice with such a name is an episode"},
     [](Options& o, Text text) { o.episodes.slice = text; }},
});

/// The options whose values are kept in `Options::settings`.
const std::vector<FormatOption>& reader_options() {
  static const auto options = [] {
    std::vector<FormatOption> all{{{input_format_option, "SOURCE=NAME", decoding_group,
                                    "The source's format, where its content does not tell"},
                                   [](Text name) { static_cast<void>(input_format(name)); }}};
    for (const Format& format : all_formats()) {
      all.insert(all.end(), format.options.begin(), format.options.end());
    }
    return all;
  }();
  return options;
}

Setting setting_of(Text name, Text text) {
  const FormatOption& option = *std::ranges::find(
      reader_options(), name, [](const FormatOption& each) { return each.help.name; });
  Setting setting{.option = std::string(name), .value = std::string(text)};
  if (option.help.value.starts_with(FormatOption::source_prefix)) {
    // The first "=" and not the last, as a pattern may hold more.
    const std::size_t equals = text.find('=');
    if (equals == Text::npos || trim(text.substr(0, equals)).empty()) {
      throw Malformed{"a source's name before \"=\""};
    }
    setting.source = trim(text.substr(0, equals));
    setting.value = text.substr(equals + 1);
  }
  try {
    if (option.check != nullptr) {
      option.check(setting.value);
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--{} {}: {}", name, printable(text), error.what()));
  }
  return setting;
}

}  // namespace

Input Input::parse(std::string_view text) {
  const std::size_t equals = text.find('=');
  std::error_code ignored;
  if (equals == Text::npos || equals == 0 || text.find('/') < equals ||
      std::filesystem::exists(text, ignored)) {
    return {.path = std::string(text)};
  }
  return {.path = std::string(text.substr(equals + 1)),
          .name = std::string(text.substr(0, equals))};
}

void Options::add(Input input) {
  if (is_rig_file(input.path)) {
    read_rig_file(InputFile::on_disk(input.path, input.path), *this);
    protected_files.push_back(std::move(input.path));
  } else {
    inputs.push_back(std::move(input));
  }
}

void Options::set(std::string_view option, std::string_view value) {
  const auto help = std::ranges::find(option_help(), option, &OptionHelp::name);
  if (help == option_help().end()) {
    std::vector<std::string> names;
    for (const OptionHelp& each : option_help()) {
      names.emplace_back(each.name);
    }
    throw UsageError(fmt::format("there is no option \"{}\". Did you mean \"{}\"?",
                                 printable(option), nearest_names(option, names, 1).front()));
  }
  const auto* row =
      std::ranges::find(option_rows, option, [](const OptionRow& each) { return each.help.name; });
  try {
    if (row != option_rows.end()) {
      row->apply(*this, value);
    } else {
      settings.push_back(setting_of(option, value));
    }
  } catch (const Malformed& malformed) {
    throw UsageError(fmt::format("--{} {}: expected {}, but got \"{}\"", option,
                                 help->value.empty() ? "true|false" : help->value,
                                 malformed.expected, printable(value)));
  }
}

std::span<const OptionHelp> option_help() {
  static const auto help = [] {
    std::vector<OptionHelp> all(option_rows.size());
    std::ranges::transform(option_rows, all.begin(), &OptionRow::help);
    for (const FormatOption& option : reader_options()) {
      // After the last of its group, as front ends list the options under their groups.
      const auto last = std::find_if(all.rbegin(), all.rend(), [&](const OptionHelp& each) {
        return each.group == option.help.group;
      });
      all.insert(last == all.rend() ? all.end() : last.base(), option.help);
    }
    return all;
  }();
  return help;
}

}  // namespace tracebraid
