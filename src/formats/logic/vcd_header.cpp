#include "formats/logic/vcd_header.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/logic/words.hpp"
#include "reader/numbers.hpp"
#include "reader/text_cursor.hpp"

namespace tracebraid::logic {
namespace {

/// In bytes of paths, which are kept in memory. That is about a million variables.
constexpr std::uint64_t most_path_bytes = std::uint64_t{128} << 20U;
/// What a variable costs besides its path, counted against that limit.
constexpr std::uint64_t bytes_per_variable = 64;
/// More come only in a comment, and are not needed.
constexpr std::size_t most_arguments = 64;

/// "data [7:0]" and "data[7:0]" give "data", but "data [3]" gives "data[3]".
std::string reference_name(std::span<const std::string> words) {
  std::string name;
  for (const std::string& word : words) {
    name.append(name.empty() || word.starts_with('[') ? "" : " ").append(word);
  }
  const std::size_t range = name.rfind('[');
  if (range != std::string::npos && range != 0 && name.ends_with(']') &&
      name.find(':', range) != std::string::npos) {
    name.resize(range);
  }
  return name;
}

class DeclarationReader {
public:
  DeclarationReader(const InputFile& file, VcdHeader& header)
      : file_(file), words_(file, 0), header_(header) {}

  void read() {
    for (std::string_view word = without_bom(words_.next()); !word.empty(); word = words_.next()) {
      const bool is_time = word.size() > 1 && word[0] == '#' && is_decimal_digit(word[1]);
      if (word == "$enddefinitions" ||
          (!header_.variables.empty() && (is_time || word == "$dumpvars"))) {
        header_.body_offset = words_.offset();
        return;
      }
      if (word.starts_with('$') && word != "$end") {
        read_command(std::string(word));
      }
    }
    refuse({.file = file_.name(),
            .cause = "the dump ends before its declarations do, so it has no values",
            .advice = "Copy the file again"});
  }

private:
  void read_command(const std::string& keyword) {
    std::vector<std::string> arguments;
    for (std::string_view word; !(word = words_.next()).empty() && word != "$end";) {
      if (arguments.size() < most_arguments) {
        arguments.emplace_back(word);
      }
    }
    if (keyword == "$var" && arguments.size() >= 4) {
      add_variable(arguments);
    } else if (keyword == "$scope") {
      scope_sizes_.push_back(scope_.size());
      scope_ += arguments.size() > 1 ? reference_name(std::span(arguments).subspan(1)) + "." : "";
    } else if (keyword == "$upscope" && !scope_sizes_.empty()) {
      scope_.resize(scope_sizes_.back());
      scope_sizes_.pop_back();
    } else if (keyword == "$timescale") {
      read_timescale(lower_case(join(arguments, "")));
    } else if (keyword == "$timezero" && !arguments.empty()) {
      header_.time_zero = parse_whole<std::int64_t>(arguments[0]).value_or(0);
    } else if (keyword == "$comment" && arguments.size() == 7 && arguments[0] == "Acquisition") {
      // sigrok's: "Acquisition with 3/8 channels at 24 MHz".
      header_.sample_rate = parse_frequency(arguments[5] + arguments[6]);
    }
  }

  void read_timescale(const std::string& text) {
    TextCursor rest(text);
    std::uint64_t number = 0;
    rest.take_digits(number, 9);
    rest.take(".0");
    std::uint64_t per_second = 1;
    for (const std::string_view unit : {"s", "ms", "us", "ns", "ps", "fs", "as"}) {
      if (rest.rest() == unit && number != 0) {
        header_.units_per_second = per_second;
        header_.units_per_step = number;
      }
      per_second *= 1000;
    }
  }

  void add_variable(std::span<const std::string> arguments) {
    const std::string& code = arguments[2];
    std::string name = reference_name(arguments.subspan(3));
    path_bytes_ += scope_.size() + name.size() + bytes_per_variable;
    if (path_bytes_ > most_path_bytes) {
      refuse({.file = file_.name(),
              .offset = words_.offset(),
              .cause =
                  fmt::format("its variables' names take more than {} MiB", most_path_bytes >> 20U),
              .advice = "Dump fewer scopes"});
    }
    if (header_.codes.find(code) == VcdCodes::none) {
      header_.codes.add(code, static_cast<std::uint32_t>(header_.variables.size()));
      header_.variables.push_back(
          {arguments[0], parse_unsigned(arguments[1]).value_or(1), code, name});
    }
    header_.variables[header_.codes.find(code)].paths.push_back(scope_ + name);
  }

  const InputFile& file_;
  Words words_;
  VcdHeader& header_;
  std::string scope_;
  std::vector<std::size_t> scope_sizes_;
  std::uint64_t path_bytes_ = 0;
};

}  // namespace

void VcdCodes::add(std::string_view code, std::uint32_t variable) {
  if (const std::size_t place = place_of(code); place == no_place) {
    long_.emplace(code, variable);
  } else {
    short_.resize(std::max(short_.size(), place + 1), none);
    short_[place] = variable;
  }
}

std::uint32_t VcdCodes::find_long(std::string_view code) const {
  const auto found = long_.find(std::string(code));
  return found == long_.end() ? none : found->second;
}

VcdHeader::VcdHeader(const InputFile& file) { DeclarationReader(file, *this).read(); }

}  // namespace tracebraid::logic
