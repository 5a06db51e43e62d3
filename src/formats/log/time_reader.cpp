#include "formats/log/time_reader.hpp"

#include <cstring>
#include <ctime>
#include <limits>

#include "base/text.hpp"

namespace tracebraid::log {
namespace {

/// strptime knows no fractions, so the format is applied in two parts, around "%f".
bool read_by_format(const std::string& text, const std::string& format, TextTime& stamp) {
  constexpr int unset = std::numeric_limits<int>::min();
  std::tm parts{.tm_mday = unset, .tm_year = unset, .tm_gmtoff = unset};
  const std::size_t split = format.find("%f");
  const char* rest = strptime(text.c_str(), format.substr(0, split).c_str(), &parts);
  stamp = {0, nanoseconds_per_second};
  if (rest != nullptr && split != std::string::npos) {
    const std::size_t digits = std::strspn(rest, "0123456789");
    const std::string fraction = "0." + std::string(rest, digits);
    TextCursor cursor(fraction);
    take_number(cursor, stamp);
    rest = strptime(rest + digits, &format[split + 2], &parts);
  }
  if (rest == nullptr || *rest != '\0') {
    return false;
  }
  stamp.nanoseconds +=
      ((parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec) * nanoseconds_per_second;
  stamp.form = TextTime::Form::time_of_day;
  const auto year = parts.tm_year == unset ? std::nullopt : std::optional(parts.tm_year + 1900);
  if (parts.tm_mday != unset && !add_date(stamp, year, parts.tm_mon + 1, parts.tm_mday)) {
    return false;
  }
  if (stamp.form == TextTime::Form::local_date && parts.tm_gmtoff != unset) {
    stamp.nanoseconds -= parts.tm_gmtoff * nanoseconds_per_second;
    stamp.form = TextTime::Form::utc;
  }
  return true;
}

}  // namespace

bool TimeReader::read(std::string_view text, TextTime& stamp) const {
  text = trim(text);
  if (!format.empty()) {
    return read_by_format(std::string(text), format, stamp);
  }
  TextCursor rest(text);
  if (take_date(rest, stamp) || take_time_of_day(rest, stamp)) {
    return rest.empty();
  }
  if (!(unit_digits || counts_ticks) ||
      !take_number(rest, stamp, counts_ticks ? 0 : *unit_digits, point)) {
    return false;
  }
  stamp.form = counts_ticks ? TextTime::Form::counter : stamp.form;
  return rest.empty();
}

std::string_view TimeReader::advice(std::string_view text) {
  TextCursor rest(trim(text));
  TextTime stamp;
  return take_number(rest, stamp, 0, ',') && rest.empty()
             ? "Give a number's unit as time_unit (s, ms, us or ns), or its frequency"
             : "Give its spelling as time_format, such as '%d/%m/%Y %H:%M:%S.%f'";
}

std::optional<int> unit_digits_of(std::string_view unit) {
  int digits = 0;
  for (const std::string_view known : {"ns", "us", "ms", "s"}) {
    if (unit == known || (digits == 3 && unit == "µs")) {
      return digits;
    }
    digits += 3;
  }
  return std::nullopt;
}

std::optional<int> unit_digits_in_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of(")]") + 1);
  const std::size_t before = name.find_last_of("_ ([-");
  return before == std::string_view::npos ? std::nullopt
                                          : unit_digits_of(lower_case(name.substr(before + 1)));
}

}  // namespace tracebraid::log
