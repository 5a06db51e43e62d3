#include "formats/ftrace/dat/printk.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "base/digits.hpp"
#include "formats/ftrace/cursor.hpp"
#include "formats/ftrace/dat/binary.hpp"

namespace tracebraid::ftrace {
namespace {

/// In characters, which is more than any message asks for.
constexpr int widest_conversion = 128;

class Printk {
public:
  Printk(TextBuffer& out, Bytes arguments, const TracedKernel& kernel)
      : out_(out), arguments_(arguments), kernel_(kernel) {}

  void print(std::string_view format, bool converts) {
    for (Cursor in{format}; !in.rest.empty();) {
      out_ << in.take_while([](char c) { return c != '%' && c != '\\'; });
      if (in.take(converts ? "%%" : "%")) {
        out_ << '%';
      } else if (in.take("%")) {
        convert(in);
      } else if (in.take("\\")) {
        out_ << (in.take("n") ? '\n' : in.take("t") ? '\t' : in.take("\"") ? '"' : '\\');
      }
    }
  }

private:
  /// Each is aligned to its size, but to no more than 4 bytes.
  std::uint64_t take_integer(std::size_t size) {
    const std::size_t alignment = std::min<std::size_t>(size, 4);
    const std::size_t start = (used_ + alignment - 1) / alignment * alignment;
    used_ = start + size;
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < size && used_ <= arguments_.size(); ++index) {
      value = value << 8U | arguments_[kernel_.is_big_endian ? start + index : used_ - 1 - index];
    }
    return value;
  }

  std::string_view take_text() {
    std::string_view text = as_text(arguments_).substr(std::min(used_, arguments_.size()));
    text = text.substr(0, text.find('\0'));
    used_ += text.size() + 1;
    return text;
  }

  int take_width(Cursor& in) {
    std::uint64_t digits = 0;
    const auto width = in.take_decimal(digits) || !in.take("*") ? static_cast<std::int64_t>(digits)
                                                                : sign_extend(take_integer(4), 32);
    return static_cast<int>(std::clamp<std::int64_t>(width, -widest_conversion, widest_conversion));
  }

  std::size_t take_size(Cursor& in) const {
    if (in.take("ll") || in.take("L")) {
      return 8;
    }
    if (in.take("l") || in.take("z") || in.take("Z") || in.take("t")) {
      return kernel_.long_size;
    }
    return in.take("hh") ? 1 : in.take("h") ? 2 : 4;
  }

  void convert(Cursor& in) {
    const std::string_view flags = in.take_while(
        [](char c) { return std::string_view("-+ #0").find(c) != std::string::npos; });
    const int width = take_width(in);
    const int precision = in.take(".") ? take_width(in) : -1;
    const std::size_t size = take_size(in);
    const char kind = in.rest.empty() ? '%' : in.rest[0];
    in.rest.remove_prefix(in.rest.empty() ? 0 : 1);
    if (kind == 's') {
      const std::string_view text = take_text().substr(0, precision);
      const std::string blanks(
          std::abs(width) - std::min<std::size_t>(std::abs(width), text.size()), ' ');
      const bool is_left = width < 0 || flags.find('-') != flags.npos;
      out_ << (is_left ? text : blanks) << (is_left ? blanks : text);
    } else if (kind == 'c') {
      out_ << static_cast<char>(take_integer(1));
    } else if (kind == 'p') {
      convert_pointer(in.take_while([](char c) { return is_word_character(c) && c != '_'; }));
    } else if (std::string_view("diuxXo").find(kind) != std::string::npos) {
      const std::uint64_t bits = take_integer(size);
      const bool is_signed = kind == 'd' || kind == 'i';
      const std::string conversion = std::string("%").append(flags).append("*.*ll") + kind;
      std::array<char, 2 * widest_conversion> text{};
      std::snprintf(text.data(), text.size(), conversion.c_str(), width, precision,
                    is_signed ? sign_extend(bits, 8 * static_cast<unsigned>(size))
                              : static_cast<long long>(bits));
      out_ << text.data();
    } else {
      out_ << '%' << kind;
    }
  }

  /// Since 4.16 the kernel prints at once those that it would have to follow, such as "%pI4".
  void convert_pointer(std::string_view extension) {
    const char kind = extension.empty() ? 'x' : extension[0];
    if (std::string_view("sSfF").find(kind) != std::string::npos) {
      append_symbol(out_, take_integer(kernel_.long_size), kernel_);
    } else if (std::string_view("xKe").find(kind) != std::string::npos) {
      append_in_base(out_ << "0x", take_integer(kernel_.long_size), 4);
    } else {
      out_ << take_text();
    }
  }

  TextBuffer& out_;
  Bytes arguments_;
  std::size_t used_ = 0;
  const TracedKernel& kernel_;
};

}  // namespace

void append_symbol(TextBuffer& out, std::uint64_t address, const TracedKernel& kernel) {
  if (const Function* function = kernel.symbols ? kernel.symbols->function_at(address) : nullptr) {
    out << function->name;
  } else {
    append_in_base(out << "0x", address, 4);
  }
}

void append_printk(TextBuffer& out, std::string_view format, std::optional<Bytes> arguments,
                   const TracedKernel& kernel) {
  Printk(out, arguments.value_or(Bytes()), kernel).print(format, arguments.has_value());
}

}  // namespace tracebraid::ftrace
