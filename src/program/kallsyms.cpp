#include "program/kallsyms.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace tracebraid {
namespace {

/// The list has no sizes, so a function reaches to the next symbol. This many bytes keep the last
/// one of the kernel or of a module from covering the hole after it.
constexpr std::uint64_t largest_kernel_function = 256 * 1024;

struct KallsymsLine {
  std::uint64_t address = 0;
  char type = 0;  ///< As nm has it.
  std::string_view name;
  bool is_of_module = false;

  /// Names that start with "$" mark Arm code and data, and are no functions.
  [[nodiscard]] bool is_mark() const { return name.starts_with('$'); }
  [[nodiscard]] bool is_code() const {
    return std::string_view("TtWw").find(type) != std::string_view::npos;
  }
  /// Of the names of one address, the lowest is shown. It is the one that perf shows.
  [[nodiscard]] auto rank() const {
    return std::tuple(!is_code(), type == 'W', type != 'T', name.find_first_not_of('_'),
                      ~name.size());
  }
};

/// Reads "ffffffffc0a01000 t ext4_init\t[ext4]".
std::optional<KallsymsLine> parse_kallsyms_line(std::string_view text) {
  KallsymsLine line;
  const char* after = std::from_chars(text.data(), text.data() + text.size(), line.address, 16).ptr;
  text = trim(text.substr(static_cast<std::size_t>(after - text.data())));
  if (line.address == 0 || text.size() < 3 || (text[1] != ' ' && text[1] != '\t')) {
    return std::nullopt;
  }
  line.type = text[0];
  text = trim(text.substr(1));
  line.name = text.substr(0, text.find_first_of(" \t"));
  line.is_of_module = text.ends_with(']');
  return line;
}

void move_to_landmark(std::vector<KallsymsLine>& lines, const Kallsyms::Landmark& landmark) {
  const auto marked = std::ranges::find(lines, landmark.symbol, &KallsymsLine::name);
  if (marked == lines.end() || marked->address == landmark.address) {
    return;
  }
  const std::uint64_t distance = landmark.address - marked->address;
  std::erase_if(lines, [](const KallsymsLine& line) { return line.is_of_module; });
  for (KallsymsLine& line : lines) {
    line.address += distance;
  }
}

}  // namespace

Kallsyms::Kallsyms(std::string_view text, const Landmark* landmark) {
  std::vector<KallsymsLine> lines;
  for (const std::string_view line_text : split(without_bom(text), '\n')) {
    if (const auto line = parse_kallsyms_line(line_text); line && !line->is_mark()) {
      lines.push_back(*line);
    }
  }
  if (landmark != nullptr) {
    move_to_landmark(lines, *landmark);
  }
  std::ranges::stable_sort(lines, [](const KallsymsLine& one, const KallsymsLine& other) {
    return one.address != other.address ? one.address < other.address : one.rank() < other.rank();
  });
  std::uint64_t previous = 0;
  for (const KallsymsLine& line : lines) {
    if (std::exchange(previous, line.address) == line.address) {
      continue;
    }
    if (!functions_.empty()) {
      Function& last = functions_.back();
      last.size = std::min(last.size, line.address - last.address);
    }
    if (line.is_code()) {
      functions_.push_back({std::string(line.name), line.address, largest_kernel_function});
    }
  }
}

const Function* Kallsyms::function_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
  const Function* function = after == functions_.begin() ? nullptr : &after[-1];
  return function != nullptr && address - function->address < function->size ? function : nullptr;
}

}  // namespace tracebraid
