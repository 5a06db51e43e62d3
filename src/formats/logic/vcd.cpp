// A value change dump: declarations, and then words such as "#120" for a time, "1!" for the value
// of the variable with the code "!", and "b1010 %" for that of a bus.

#include <fmt/core.h>

#include <numeric>

#include "base/text.hpp"
#include "formats/logic/recording.hpp"
#include "formats/logic/vcd_header.hpp"
#include "formats/logic/words.hpp"
#include "reader/numbers.hpp"
#include "reader/text_cursor.hpp"

namespace tracebraid::logic {
namespace {

enum class Holds : std::uint8_t {
  bits,
  real,
  text,         // A string, or a bus of more than 64 bits.
  occurrences,  // A named event, which repeats the value 1.
};

Holds content_of(const VcdVariable& variable) {
  if (variable.type.find("real") != std::string::npos) {
    return Holds::real;
  }
  if (variable.type == "string" || variable.width > 64) {
    return Holds::text;
  }
  return variable.type == "event" ? Holds::occurrences : Holds::bits;
}

/// What the values of a dump are read with.
struct VcdBody {
  VcdCodes codes;
  std::vector<Holds> holds;  // By signal.
  std::uint64_t offset = 0;
  std::uint64_t ticks_per_step = 1;
  std::uint64_t first = 0;  // Readings.
  std::uint64_t last = 0;

  /// Of a word that starts with "#". Some simulators write a fraction, which is dropped.
  [[gnu::always_inline]] bool read_time(std::string_view word, std::uint64_t& time) const {
    TextCursor text(word);
    text.skip(1);
    return text.take_digits(time) != 0 && (text.empty() || text.peek() == '.') &&
           !__builtin_mul_overflow(time, ticks_per_step, &time);
  }
};

class VcdDecoder final : public ChangeDecoder {
public:
  VcdDecoder(const InputFile& file, std::span<const Signal> signals, const VcdBody& body,
             const Demand& demand, Diagnostics& diagnostics)
      : ChangeDecoder(file, signals, demand, diagnostics),
        body_(body),
        words_(file, body.offset),
        file_size_(file.size()) {
    changes.move_to(body.first, body.last);
  }

private:
  bool read() override {
    while (!is_full()) {
      const std::string_view word = words_.next();
      if (word.empty()) {
        end_damage(file_size_);
        return false;
      }
      const std::uint64_t offset = words_.offset();
      if (!take(word)) [[unlikely]] {
        damage_ = damage_.value_or(offset);
        is_cut_ = words_.is_at_bare_end() || words_.offset() == file_size_;
      } else if (damage_) [[unlikely]] {
        end_damage(offset);
      }
    }
    return true;
  }

  void end_damage(std::uint64_t end) {
    if (damage_ && is_cut_) {
      report_cut(*damage_, end - *damage_);
    } else if (damage_) {
      report_skipped(*damage_, end - *damage_,
                     "this is no time, and no value of a declared variable");
    }
    damage_.reset();
  }

  [[gnu::always_inline]] bool take(std::string_view word) {
    if (word[0] == '0' || word[0] == '1') [[likely]] {
      const unsigned level = word[0] & 1U;
      return set_bits(code_after_level(word), level);
    }
    switch (word[0] | 0x20) {
      case '#': return take_time(word);
      case 'b': return take_bits(word.substr(1));
      case 'r': return take_real(word.substr(1));
      case 's': text_ = word.substr(1); return set_text(words_.next());
      case '$': return take_command(word);
      // Verilog's other levels, and VHDL's.
      case 'x':
      case 'z':
      case 'u':
      case 'w':
      case 'l':
      case 'h':
      case '-': text_ = lower_case(word.substr(0, 1)); return set_text(code_after_level(word));
      default: return false;
    }
  }

  /// The standard has no space between them, but some writers do.
  [[gnu::always_inline]] std::string_view code_after_level(std::string_view word) {
    return word.size() > 1 ? word.substr(1) : words_.next();
  }

  [[gnu::always_inline]] bool take_time(std::string_view word) {
    std::uint64_t time = 0;
    if (!body_.read_time(word, time)) [[unlikely]] {
      changes.move_to(body_.last + 1, body_.last);
      return false;
    }
    if (!changes.move_to(time, body_.last)) [[unlikely]] {
      if (words_.is_at_bare_end()) {
        return false;
      }
      report_disorder(words_.offset());
    }
    return true;
  }

  bool take_bits(std::string_view digits) {
    std::uint64_t value = 0;
    unsigned others = 0;
    for (const char digit : digits) {
      value = value << 1U | (digit & 1U);
      others |= (digit & ~1U) ^ '0';
    }
    if (others == 0 && digits.size() <= 64) [[likely]] {
      return set_bits(words_.next(), value);
    }
    digits.remove_prefix(others == 0 ? std::min(digits.find('1'), digits.size() - 1) : 0);
    text_ = lower_case(digits);
    return set_text(words_.next());
  }

  bool take_real(std::string_view number) {
    const std::optional<double> value = parse_whole<double>(number);
    text_ = number;
    const std::string_view code = words_.next();
    const std::uint32_t signal = body_.codes.find(code);
    if (!value || signal == VcdCodes::none || body_.holds[signal] != Holds::real) {
      return set_text(code);
    }
    changes.set(signal, real_slot(*value));
    return true;
  }

  /// The others, such as $dumpvars and $dumpoff, only enclose values.
  bool take_command(std::string_view word) {
    if (word == "$comment") {
      while (!word.empty() && word != "$end") {
        word = words_.next();
      }
    }
    return true;
  }

  [[gnu::always_inline]] bool set_bits(std::string_view code, std::uint64_t value) {
    const std::uint32_t signal = body_.codes.find(code);
    if (signal == VcdCodes::none) [[unlikely]] {
      return false;
    }
    if (body_.holds[signal] == Holds::bits) [[likely]] {
      changes.set(signal, value);
    } else {
      set_other(signal, value);
    }
    return true;
  }

  void set_other(std::uint32_t signal, std::uint64_t value) {
    if (body_.holds[signal] == Holds::text) {
      changes.set_text(signal, fmt::format("{:b}", value));
    } else if (body_.holds[signal] == Holds::real) {
      changes.set(signal, real_slot(static_cast<double>(value)));
    } else {
      changes.forget(signal);
      changes.set(signal, value);
    }
  }

  bool set_text(std::string_view code) {
    const std::uint32_t signal = body_.codes.find(code);
    if (signal != VcdCodes::none) {
      changes.set_text(signal, text_);
    }
    return signal != VcdCodes::none;
  }

  const VcdBody& body_;
  Words words_;
  std::uint64_t file_size_;
  std::string text_;                     // A value, while its code is read.
  std::optional<std::uint64_t> damage_;  // Where the words began to make no sense.
  bool is_cut_ = false;
};

class Vcd final : public Recording {
public:
  explicit Vcd(const Opening& opening) : Recording(opening.file, "VCD") {
    VcdHeader header(file());
    add_signals(header.variables);
    body_.codes = std::move(header.codes);
    body_.offset = header.body_offset;
    if (header.units_per_second) {
      const std::uint64_t common = std::gcd(*header.units_per_second, header.units_per_step);
      clock().frequency = *header.units_per_second / common;
      clock().precision = body_.ticks_per_step = header.units_per_step / common;
    } else {
      count_samples(opening.sample_rate, opening.diagnostics);
    }
    clock().offset_ticks = Int128{header.time_zero} * body_.ticks_per_step;
    if (const auto rate = opening.sample_rate ? opening.sample_rate : header.sample_rate) {
      set_sample_rate(*rate);
    }
    find_first_time();
    find_last_time();
    add_chunk(file().size(), body_.first, body_.last);
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& /*chunk*/, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    return std::make_unique<VcdDecoder>(file(), signals(), body_, demand, diagnostics);
  }

private:
  /// A signal goes by its own name where no other has that, and else by its path.
  void add_signals(const std::vector<VcdVariable>& variables) {
    std::unordered_map<std::string_view, unsigned> uses;
    for (const VcdVariable& variable : variables) {
      ++uses[variable.name];
    }
    for (const VcdVariable& variable : variables) {
      const Holds holds = body_.holds.emplace_back(content_of(variable));
      const auto width = static_cast<unsigned>(std::clamp<std::uint64_t>(variable.width, 1, 64));
      add_signal(uses[variable.name] == 1 ? variable.name : variable.paths[0],
                 holds == Holds::text   ? nullptr
                 : holds == Holds::real ? plain_type(Kind::real)
                                        : bits_type(width),
                 fmt::format("{} {} {} {}", variable.type, variable.width, variable.code,
                             join(variable.paths, " = ")));
    }
  }

  /// Values that come before any time are at 0.
  void find_first_time() {
    Words words(file(), body_.offset);
    std::string_view word = words.next();
    while (word.starts_with('$')) {
      word = words.next();
    }
    if (!word.starts_with('#') || !body_.read_time(word, body_.first)) {
      body_.first = 0;
    }
  }

  /// The greatest of those near the end, since the very last may be cut short.
  void find_last_time() {
    constexpr unsigned enough_times = 16;
    const std::uint64_t size = file().size() - body_.offset;
    body_.last = body_.first;
    unsigned times = 0;
    for (std::uint64_t tail = 0; times < enough_times && tail < size;) {
      tail = std::min(size, std::max<std::uint64_t>(4 * tail, InputFile::head_size));
      Words words(file(), file().size() - tail);
      words.next();  // It may be the end of a word, or a code.
      times = 0;
      for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
        if (std::uint64_t time = 0; word[0] == '#' && body_.read_time(word, time)) {
          body_.last = std::max(body_.last, time);
          ++times;
        } else if (std::string_view("bBrRsS").find(word[0]) != std::string_view::npos) {
          words.next();  // A code may look like a time.
        }
      }
    }
  }

  VcdBody body_;
};

}  // namespace

Confidence score_vcd(std::string_view head) {
  const auto has = [&](std::string_view word) { return head.find(word) != std::string_view::npos; };
  const std::string_view start = trim(without_bom(head));
  for (const std::string_view keyword :
       {"$date", "$version", "$timescale", "$comment", "$scope", "$var", "META samplerate"}) {
    if (start.starts_with(keyword) && (has("$end") || keyword == "$comment")) {
      return Confidence::signature;
    }
  }
  return has("$var ") && has("$end") ? Confidence::guess : Confidence::none;
}

std::unique_ptr<Source> open_vcd(const Opening& opening) { return std::make_unique<Vcd>(opening); }

}  // namespace tracebraid::logic
