// babeltrace2's default text, byte for byte, so that scripts written for it keep working:
//
//   [12:00:00.000007703] (+0.000001200) host name: { cpu_id = 0 }, { id = 17 }

#include <array>
#include <charconv>

#include "base/bytes.hpp"
#include "base/escape.hpp"
#include "formats/text/line.hpp"
#include "formats/text/printer.hpp"
#include "formats/text/times.hpp"

namespace tracebraid::text {
namespace {

/// For each byte: 0 to copy it, 'x' to write it in hex, or the letter of its escape.
using EscapeTable = std::array<char, 256>;

constexpr EscapeTable babeltrace_escapes = [] {
  EscapeTable table{};
  for (std::size_t byte = 0; byte < ' '; ++byte) {
    table[byte] = 'x';
  }
  table[0x7F] = 'x';
  constexpr std::string_view raw = "\a\b\x1b\f\n\r\t\v\\'\"?";
  constexpr std::string_view letters = "abefnrtv\\'\"?";
  for (std::size_t index = 0; index < raw.size(); ++index) {
    table[static_cast<std::uint8_t>(raw[index])] = letters[index];
  }
  return table;
}();

void append_babeltrace_string(TextBuffer& out, std::string_view text) {
  char* at = out.room(4 * text.size() + 2);
  *at++ = '"';
  for (const char character : text) {
    const auto byte = static_cast<std::uint8_t>(character);
    const char escape = babeltrace_escapes[byte];
    if (escape == 0) [[likely]] {
      *at++ = character;
      continue;
    }
    *at++ = '\\';
    *at++ = escape;
    if (escape == 'x') {
      *at++ = lower_digits[byte >> 4U];
      *at++ = lower_digits[byte & 15U];
    }
  }
  *at++ = '"';
  out.commit(at);
}

void append_babeltrace_integer(TextBuffer& out, const Type& type, std::uint64_t value) {
  // Outside base 10, a negative number shows as many whole digits as its field has.
  const auto field_digits = [&](unsigned digit_bits) {
    return value & low_bits((type.bits + digit_bits - 1) / digit_bits * digit_bits);
  };
  switch (type.base) {
    case 2: append_in_base(out << "0b", field_digits(1), 1, upper_digits, type.bits); break;
    case 8: append_in_base(out << '0', field_digits(3), 3); break;
    case 16: append_in_base(out << "0x", field_digits(4), 4, upper_digits); break;
    default:
      if (type.kind == Kind::signed_integer) {
        append_signed(out, static_cast<std::int64_t>(value));
      } else {
        append_unsigned(out, value);
      }
  }
}

void append_six_digit_real(TextBuffer& out, double value) {
  constexpr std::size_t longest = 32;
  char* first = out.room(longest);
  out.commit(std::to_chars(first, first + longest, value, std::chars_format::general, 6).ptr);
}

class BabeltracePrinter final : public Printer {
public:
  BabeltracePrinter(const Braid& braid, const PrintOptions& options)
      : options_(options),
        sources_(braid.sources()),
        times_(options.clock_seconds ? nullptr : "%H:%M:%S"),
        streams_(braid, [&](TextBuffer& out, std::size_t source, const Stream& stream) {
          const std::vector<Trace>& traces = braid.sources()[source]->description.traces;
          if (stream.trace < traces.size()) {
            const std::string origin = origin_of(traces[stream.trace]);
            out << (options.terminal ? printable(origin) : printable_lines(origin));
          }
        }) {}

  void append(TextBuffer& out, const EventRun& run) override {
    Time previous = run.previous_time;
    for (const EventRef event : run.events) {
      const std::optional<Line>& line = lines_.get(event.type(), line_of);
      if (!line) {
        continue;
      }
      // babeltrace2 knows no time of such a stream.
      if (!sources_[event.batch->source]->description.streams[event.row->stream].time_is_inferred) {
        append_time(out, event.row->time, previous);
      }
      previous = event.row->time;
      line->append(out << streams_.of(event), event, [this](TextBuffer& to, const ValueRef& value) {
        value.kind() == Kind::text ? append_string(to, value.text()) : append_value(to, value);
      });
    }
  }

private:
  /// "HOST:PROGRAM:(PID) ", as far as the trace says.
  static std::string origin_of(const Trace& trace) {
    std::string origin;
    for (const std::string_view key : {"hostname", "procname", "vpid"}) {
      if (const std::string value = trace.setting(key); !value.empty()) {
        origin += (origin.empty() ? "" : ":") + (key == "vpid" ? "(" + value + ")" : value);
      }
    }
    return origin.empty() ? origin : origin + " ";
  }

  /// None for tracebraid's own events.
  static std::optional<Line> line_of(const EventClass& type) {
    if (type.is_synthetic()) {
      return std::nullopt;
    }
    Line line;
    std::string text = printable(type.name) + ": ";
    const char* separator = "";
    auto field = type.fields.begin();
    for (const Scope scope : {Scope::packet, Scope::stream, Scope::event, Scope::payload}) {
      const auto is_in_scope = [&] { return field != type.fields.end() && field->scope == scope; };
      if (!is_in_scope() && !type.empty_scopes[static_cast<std::size_t>(scope)]) {
        continue;
      }
      text.append(std::exchange(separator, ", ")).append("{");
      for (const char* comma = " "; is_in_scope(); ++field, comma = ", ") {
        text.append(comma).append(printable(field->name)).append(" = ");
        line.add_field(std::exchange(text, {}), type,
                       static_cast<std::uint32_t>(field - type.fields.begin()));
      }
      text += " }";
    }
    line.end_with(text + "\n");
    return line;
  }

  void append_time(TextBuffer& out, Time time, Time previous) {
    if (time == no_time) {
      return;
    }
    times_.append(out << '[', time);
    if (!options_.delta) {
      out << "] ";
    } else if (previous == no_time) {
      out << "] (+?.????????\?) ";
    } else {
      append_delta(out << "] (", previous, time);
      out << ") ";
    }
  }

  void append_string(TextBuffer& out, std::string_view text) const {
    if (options_.terminal) {
      append_printable(out,
                       written_by([&](TextBuffer& raw) { append_babeltrace_string(raw, text); }));
    } else {
      append_babeltrace_string(out, text);
    }
  }

  void append_enumeration(TextBuffer& out, const ValueRef& value) const {
    const std::size_t start = (out << "( ").size();
    value.type().for_each_label(value.as_unsigned(), [&](std::string_view name) {
      append_string(out.size() == start ? out : out << ", ", name);
    });
    out << (out.size() == start ? "<unknown>" : "") << " : container = ";
    append_babeltrace_integer(out, value.type(), value.as_unsigned());
    out << " )";
  }

  void append_array(TextBuffer& out, const ValueRef& array) const {
    out << '[';
    for (std::uint32_t index = 0; index < array.size(); ++index) {
      append_unsigned(out << " [", index);
      append_value(out << "] = ", array[index]);
      out << ',';
    }
    out.truncate(out.size() - (array.size() == 0 ? 0 : 1));
    out << " ]";
  }

  void append_members(TextBuffer& out, const ValueRef& value) const {
    out << '{';
    for (std::uint32_t index = 0; index < value.size(); ++index) {
      out << (index == 0 ? " " : ", ");
      if (value.kind() == Kind::structure) {
        append_printable(out, value.member(index).name);
        out << " = ";
      }
      append_value(out, value[index]);
    }
    out << " }";
  }

  void append_value(TextBuffer& out, const ValueRef& value) const {
    switch (value.kind()) {
      case Kind::unsigned_integer:
      case Kind::signed_integer:
        if (value.type().labels.empty()) {
          append_babeltrace_integer(out, value.type(), value.as_unsigned());
        } else {
          append_enumeration(out, value);
        }
        break;
      case Kind::real: append_six_digit_real(out, value.as_real()); break;
      case Kind::boolean: out << (value.as_unsigned() != 0 ? "true" : "false"); break;
      case Kind::text:
      case Kind::json: append_string(out, value.text()); break;
      case Kind::blob:
        out << '{';
        for (const char& byte : value.text()) {
          append_hex(out << ' ', {&byte, 1});
        }
        out << " }";
        break;
      case Kind::optional:
        if (value.size() == 0) {
          out << "<none>";
          break;
        }
        [[fallthrough]];
      case Kind::structure:
      case Kind::variant: append_members(out, value); break;
      case Kind::array: append_array(out, value); break;
    }
  }

  PrintOptions options_;
  std::span<const std::unique_ptr<Source>> sources_;
  TimeWriter times_;
  StreamLabels streams_;
  ClassCache<std::optional<Line>> lines_;
};

}  // namespace

std::unique_ptr<Printer> make_babeltrace_printer(const Braid& braid, const PrintOptions& options) {
  return std::make_unique<BabeltracePrinter>(braid, options);
}

}  // namespace tracebraid::text
