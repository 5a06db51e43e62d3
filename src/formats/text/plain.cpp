// The default text, for people:
//
//   12.000007703 ±41ns   +0.000001200 mcu/stream msg_recv msg_id=17 | cpu=0

#include <array>
#include <bit>
#include <cstring>

#include "base/escape.hpp"
#include "formats/text/line.hpp"
#include "formats/text/printer.hpp"
#include "formats/text/times.hpp"
#include "model/json.hpp"

namespace tracebraid::text {
namespace {

void append_plain_value(TextBuffer& out, const ValueRef& value);

/// The eight hexadecimal digits of 32 bits, the first in the lowest byte.
constexpr std::uint64_t hex_digits(std::uint64_t bits) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101U;
  bits = (bits | bits << 16U) & 0x0000'FFFF'0000'FFFFU;
  bits = (bits | bits << 8U) & 0x00FF'00FF'00FF'00FFU;
  bits = (bits | bits << 4U) & 0x0F * ones;
  const std::uint64_t letters = (bits + 6 * ones) >> 4U & ones;
  return __builtin_bswap64(bits + '0' * ones + letters * ('a' - '9' - 1));
}

[[gnu::always_inline]] inline void append_address(TextBuffer& out, std::uint64_t value) {
  const auto zeros = static_cast<unsigned>(std::countl_zero(value | 1U)) / 4;
  const std::uint64_t from_top = value << 4 * zeros;
  const std::uint64_t digits[] = {hex_digits(from_top >> 32U), hex_digits(from_top & low_bits(32))};
  char* const at = out.room(2 + sizeof digits);
  at[0] = '0';
  at[1] = 'x';
  std::memcpy(at + 2, digits, sizeof digits);
  out.commit(at + 2 + sizeof digits - zeros);
}

[[nodiscard]] bool is_address(const Type& type) {
  return type.kind == Kind::unsigned_integer && type.base == 16 && type.labels.empty();
}

/// After decimal numbers, most values are text or addresses.
[[gnu::always_inline]] inline void append_usual_value(TextBuffer& out, const ValueRef& value) {
  if (value.kind() == Kind::text) {
    append_quoted(out, value.text());
  } else if (is_address(value.type())) {
    append_address(out, value.as_unsigned());
  } else {
    append_plain_value(out, value);
  }
}

void append_plain_integer(TextBuffer& out, const ValueRef& value) {
  const Type& type = value.type();
  if (type.base == 10 && type.labels.empty()) [[likely]] {
    type.kind == Kind::signed_integer ? append_signed(out, value.as_signed())
                                      : append_unsigned(out, value.as_unsigned());
    return;
  }
  bool has_label = false;
  type.for_each_label(value.as_unsigned(), [&](std::string_view name) {
    append_printable(out << (has_label ? "|" : ""), name);
    has_label = true;
  });
  out << (has_label ? "(" : "");
  if (type.kind == Kind::signed_integer && value.as_signed() < 0) {
    append_signed(out, value.as_signed());
  } else if (type.base == 10) {
    append_unsigned(out, value.as_unsigned());
  } else {
    out << (type.base == 16 ? "0x" : type.base == 8 ? "0o" : "0b");
    append_in_base(out, value.as_unsigned(), static_cast<unsigned>(std::countr_zero(type.base)));
  }
  out << (has_label ? ")" : "");
}

void append_plain_items(TextBuffer& out, const ValueRef& value) {
  const bool is_array = value.kind() == Kind::array;
  out << (is_array ? '[' : '{');
  for (std::uint32_t index = 0; index < value.size(); ++index) {
    if (index != 0) {
      std::memcpy(out.extend(2), ", ", 2);
    }
    if (!is_array) {
      append_printable(out, value.member(index).name);
      out << '=';
    }
    append_usual_value(out, value[index]);
  }
  out << (is_array ? ']' : '}');
}

void append_plain_value(TextBuffer& out, const ValueRef& value) {
  switch (value.kind()) {
    case Kind::unsigned_integer:
    case Kind::signed_integer: append_plain_integer(out, value); break;
    case Kind::real: append_real(out, value.as_real(), value.type().bits); break;
    case Kind::text: append_quoted(out, value.text()); break;
    case Kind::blob: append_hex(out << "0x", value.text()); break;
    case Kind::boolean:
    case Kind::json: append_json(out, value); break;
    case Kind::optional:
      if (value.size() == 0) {
        out << "none";
      } else {
        append_plain_value(out, value[0]);
      }
      break;
    case Kind::structure:
    case Kind::array:
    case Kind::variant: append_plain_items(out, value); break;
  }
}

/// Four digits at most, rounded up so that it still holds, in a column of fixed width.
void append_bound(TextBuffer& out, std::int64_t error) {
  constexpr std::size_t width = 6;
  constexpr std::array<std::string_view, 4> units{"ns", "us", "ms", "s"};
  const std::size_t start = (out << " ±").size();
  if (error == no_bound || error == 0) {
    out << (error == 0 ? '0' : '?');
  } else {
    auto value = static_cast<std::uint64_t>(error);
    std::size_t unit = 0;
    for (; value >= 10'000 && unit + 1 < units.size(); ++unit) {
      value = (value + 999) / 1000;
    }
    append_unsigned(out, value);
    out << units[unit];
  }
  while (out.size() < start + width) {
    out << ' ';
  }
}

/// Terminal colours; all empty where there is to be none.
struct Palette {
  std::string_view faint;
  std::string_view strong;
  std::string_view alert;
  std::string_view reset;
  std::array<std::string_view, 5> sources;
};

constexpr Palette colours{"\x1b[2m",
                          "\x1b[1m",
                          "\x1b[1;31m",
                          "\x1b[0m",
                          {"\x1b[36m", "\x1b[35m", "\x1b[32m", "\x1b[33m", "\x1b[34m"}};

class PlainPrinter final : public Printer {
public:
  PlainPrinter(const Braid& braid, const PrintOptions& options)
      : palette_(options.colour ? colours : Palette{}),
        shows_delta_(options.delta),
        times_(braid.alignment().absolute && !options.clock_seconds ? "%Y-%m-%d %H:%M:%S"
                                                                    : nullptr),
        streams_(braid, [&](TextBuffer& out, std::size_t source, const Stream& stream) {
          out << ' ' << palette_.sources[source % palette_.sources.size()];
          append_printable(out, braid.sources()[source]->description.name + "/" + stream.name);
          out << palette_.reset << ' ';
        }) {}

  void append(TextBuffer& out, const EventRun& run) override {
    Time previous = run.previous_time;
    for (const EventRef event : run.events) {
      append_time(out, *event.row, previous);
      const Form& form =
          forms_.get(event.type(), [&](const EventClass& type) { return form_of(type); });
      previous = form.is_synthetic ? previous : event.row->time;
      form.line.append(out << streams_.of(event), event, [](TextBuffer& to, const ValueRef& value) {
        append_usual_value(to, value);
      });
    }
  }

private:
  struct Form {
    Line line;
    bool is_synthetic;
  };

  void append_time(TextBuffer& out, const Row& row, Time previous) {
    if (row.time == no_time) {
      out << "(no time)";
      return;
    }
    times_.append(out, row.time);
    append_bound(out << palette_.faint, row.error);
    if (shows_delta_) {
      append_delta(out << ' ', previous == no_time ? row.time : previous, row.time);
    }
    out << palette_.reset;
  }

  [[nodiscard]] Form form_of(const EventClass& type) const {
    Form form{.is_synthetic = type.is_synthetic()};
    std::string text(form.is_synthetic ? palette_.alert : palette_.strong);
    text.append(printable(type.name)).append(palette_.reset);
    for (const bool payload : {true, false}) {
      std::string separator = payload ? " " : std::string(palette_.faint) + " | ";
      for (std::uint32_t slot = 0; slot < type.fields.size(); ++slot) {
        if ((type.fields[slot].scope == Scope::payload) == payload) {
          text.append(std::exchange(separator, " ")).append(printable(type.fields[slot].name));
          form.line.add_field(std::exchange(text, {}).append("="), type, slot);
        }
      }
    }
    form.line.end_with(text.append(palette_.reset).append("\n"));
    return form;
  }

  Palette palette_;
  bool shows_delta_;
  TimeWriter times_;
  StreamLabels streams_;
  ClassCache<Form> forms_;
};

}  // namespace

std::unique_ptr<Printer> make_plain_printer(const Braid& braid, const PrintOptions& options) {
  return std::make_unique<PlainPrinter>(braid, options);
}

}  // namespace tracebraid::text
