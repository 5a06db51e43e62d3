#include "program/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "program/demangle.hpp"
#include "program/elf_file.hpp"

namespace tracebraid {
namespace dwarf {

constexpr std::uint32_t no_scope = std::numeric_limits<std::uint32_t>::max();

/// A value for each address, kept as the addresses where it changes.
template <typename T>
class AddressMap {
public:
  explicit AddressMap(T nothing) : changes_{{0, nothing}} {}

  /// Paints over what was there.
  void set(std::uint64_t start, std::uint64_t end, T value) {
    const T after = at(end);
    changes_.erase(changes_.lower_bound(start), changes_.upper_bound(end));
    changes_.insert({{start, value}, {end, after}});
  }
  [[nodiscard]] T at(std::uint64_t address) const {
    return std::prev(changes_.upper_bound(address))->second;
  }
  /// The first address after `address` at which the value may change.
  [[nodiscard]] std::uint64_t next_change(std::uint64_t address) const {
    const auto next = changes_.upper_bound(address);
    return next != changes_.end() ? next->first : std::numeric_limits<std::uint64_t>::max();
  }

private:
  std::map<std::uint64_t, T> changes_;
};

/// A function, or one inlined copy of a function.
struct CodeScope {
  std::uint32_t caller = no_scope;
  std::string_view function;
  std::string_view call_file;
  std::uint32_t call_line = 0;
};

/// Holds from its address to that of the next row. Line 0 is no line.
struct LineRow {
  std::uint64_t address = 0;
  std::string_view file;
  std::uint32_t line = 0;
};

struct CompilationUnit {
  Dwarf_Die entry;
  Dwarf_Die content;  ///< The same, or the unit in a .dwo file.
  bool is_read = false;
  std::vector<LineRow> rows;
  std::vector<CodeScope> scopes;
  AddressMap<std::uint32_t> innermost{no_scope};

  /// The first row after `address`.
  [[nodiscard]] auto row_after(std::uint64_t address) const {
    return std::ranges::upper_bound(rows, address, {}, &LineRow::address);
  }
  [[nodiscard]] SourceFrame source_at(std::uint64_t address) const {
    const auto after = row_after(address);
    const LineRow row = after != rows.begin() ? after[-1] : LineRow();
    const std::uint32_t scope = innermost.at(address);
    return {scope != no_scope ? scopes[scope].function : "", row.file, row.line};
  }
};

struct EndDwarf {
  void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
};

class DwarfFile {
public:
  explicit DwarfFile(const InputFile& file)
      : elf_(file, ElfFile::Access::mapped),
        dwarf_(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr)) {}

  [[nodiscard]] Dwarf* get() const { return dwarf_.get(); }

private:
  ElfFile elf_;
  std::unique_ptr<Dwarf, EndDwarf> dwarf_;
};

}  // namespace dwarf

using dwarf::AddressMap;
using dwarf::CodeScope;
using dwarf::CompilationUnit;
using dwarf::DwarfFile;
using dwarf::LineRow;
using dwarf::no_scope;

namespace {

/// Far deeper than any compiler nests its entries. It keeps a damaged file off the end of the
/// stack.
constexpr unsigned deepest_entry = 512;

const char* text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? std::optional(number)
                                                                             : std::nullopt;
}

}  // namespace

/// In the file's own addresses.
class DebugInfo::Reader {
public:
  Reader(const Files& files, std::span<const std::uint64_t> ends_from_zero)
      : supplement_(files.supplement), file_(files.main), ends_from_zero_(ends_from_zero) {
    if (file_.get() == nullptr) {
      note_failure();
      return;
    }
    if (supplement_ && supplement_->get() != nullptr) {
      dwarf_setalt(file_.get(), supplement_->get());
    }
    list_units();
  }

  /// Null where no unit has code.
  const CompilationUnit* unit_at(std::uint64_t address) {
    const std::uint32_t index = unit_of_address_.at(address);
    if (index == no_scope) {
      return nullptr;
    }
    CompilationUnit& unit = units_[index];
    if (!std::exchange(unit.is_read, true)) {
      read_rows(unit);
      read_scopes(unit, unit.content, no_scope, 0);
    }
    return &unit;
  }
  [[nodiscard]] std::uint64_t next_unit_change(std::uint64_t address) const {
    return unit_of_address_.next_change(address);
  }
  [[nodiscard]] std::uint64_t number_of(const CompilationUnit& unit) const {
    return &unit - units_.data();
  }
  [[nodiscard]] const std::string& failure() const { return failure_; }

private:
  void note_failure() { failure_ = failure_.empty() ? dwarf_errmsg(-1) : failure_; }

  /// By the units' own ranges: Clang writes no .debug_aranges.
  void list_units() {
    Dwarf_CU* header = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die entry;
    Dwarf_Die split;
    int status = 0;
    while ((status = dwarf_get_units(file_.get(), header, &header, nullptr, &type, &entry,
                                     &split)) == 0) {
      if (type == DW_UT_compile || type == DW_UT_skeleton) {
        paint(entry, unit_of_address_, static_cast<std::uint32_t>(units_.size()));
        units_.push_back({entry, split.addr != nullptr ? split : entry});
      }
    }
    if (status < 0) {
      note_failure();
    }
  }

  /// Gives `value` to the code of `entry`, and returns whether it has any.
  bool paint(Dwarf_Die& entry, AddressMap<std::uint32_t>& map, std::uint32_t value) const {
    bool has_code = false;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      // The linker moves the functions that it discards to 0, where a microcontroller has code.
      if (start < end && (start != 0 || std::ranges::binary_search(ends_from_zero_, end))) {
        map.set(start, end, value);
        has_code = true;
      }
    }
    return has_code;
  }

  void read_rows(CompilationUnit& unit) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit.entry, &lines, &count) != 0) {
      note_failure();
      return;
    }
    unit.rows.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
      Dwarf_Line* line = dwarf_onesrcline(lines, index);
      LineRow& row = unit.rows[index];
      bool is_end = false;
      int number = 0;
      dwarf_lineaddr(line, &row.address);
      dwarf_lineendsequence(line, &is_end);
      dwarf_lineno(line, &number);
      row.file = is_end || number <= 0 ? "" : path_of(unit, dwarf_linesrc(line, nullptr, nullptr));
      row.line = row.file.empty() ? 0 : static_cast<std::uint32_t>(number);
    }
  }

  void read_scopes(CompilationUnit& unit, Dwarf_Die& parent, std::uint32_t caller, unsigned depth) {
    Dwarf_Die entry;
    for (int status = dwarf_child(&parent, &entry); status == 0 && depth < deepest_entry;
         status = dwarf_siblingof(&entry, &entry)) {
      const int tag = dwarf_tag(&entry);
      const bool is_inlined = tag == DW_TAG_inlined_subroutine;
      const auto scope = static_cast<std::uint32_t>(unit.scopes.size());
      if (tag != DW_TAG_subprogram && !is_inlined) {
        read_scopes(unit, entry, caller, depth + 1);
      } else if ((!is_inlined || caller != no_scope) && paint(entry, unit.innermost, scope)) {
        unit.scopes.push_back(is_inlined ? inlined_scope(unit, entry, caller)
                                         : CodeScope{.function = name_of(entry)});
        read_scopes(unit, entry, scope, depth + 1);
      } else {
        read_scopes(unit, entry, no_scope, depth + 1);  // A lambda in it may have code.
      }
    }
  }

  CodeScope inlined_scope(CompilationUnit& unit, Dwarf_Die& entry, std::uint32_t caller) {
    CodeScope scope{caller, name_of(entry)};
    Dwarf_Files* files = nullptr;
    const std::optional<Dwarf_Word> file = number_attribute(entry, DW_AT_call_file);
    if (file && dwarf_getsrcfiles(&unit.content, &files, nullptr) == 0) {
      scope.call_file = path_of(unit, dwarf_filesrc(files, *file, nullptr, nullptr));
      scope.call_line =
          static_cast<std::uint32_t>(number_attribute(entry, DW_AT_call_line).value_or(0));
    }
    return scope;
  }

  std::string_view name_of(Dwarf_Die& entry) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
      if (const char* name = text_attribute(entry, attribute)) {
        const auto [known, is_new] = texts_.try_emplace(name);
        return is_new ? known->second = demangle(name) : known->second;
      }
    }
    return {};
  }

  /// In one spelling, so that a header is one file for all the units that include it.
  std::string_view path_of(CompilationUnit& unit, const char* file) {
    if (file == nullptr) {
      return {};
    }
    const auto [known, is_new] = texts_.try_emplace(file);
    if (is_new) {
      const char* folder = text_attribute(unit.entry, DW_AT_comp_dir);
      const bool is_whole =
          folder == nullptr || std::string_view(file).starts_with(std::string(folder) + "/");
      known->second = (std::filesystem::path(is_whole ? "" : folder) / file).lexically_normal();
    }
    return known->second;
  }

  std::optional<DwarfFile> supplement_;
  DwarfFile file_;
  std::span<const std::uint64_t> ends_from_zero_;
  std::vector<CompilationUnit> units_;
  AddressMap<std::uint32_t> unit_of_address_{no_scope};
  std::unordered_map<const char*, std::string> texts_;  ///< By libdw's own copy.
  std::string failure_;
};

DebugInfo::DebugInfo(Files files, std::uint64_t load_bias, std::span<const Function> functions)
    : files_(std::move(files)), load_bias_(load_bias) {
  // Code that is really at 0 begins and ends where functions do.
  if (!functions.empty() && functions.front().address == load_bias) {
    for (const Function& function : functions) {
      ends_from_zero_.push_back(function.address + function.size - load_bias);
    }
  }
}

DebugInfo::~DebugInfo() = default;

DebugInfo::Reader& DebugInfo::reader() const {
  if (!reader_) {
    reader_ = std::make_unique<Reader>(files_, ends_from_zero_);
  }
  return *reader_;
}

std::vector<SourceFrame> DebugInfo::frames_at(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  address -= load_bias_;
  const CompilationUnit* unit = reader().unit_at(address);
  if (unit == nullptr) {
    return {};
  }
  std::vector<SourceFrame> frames{unit->source_at(address)};
  for (std::uint32_t index = unit->innermost.at(address);
       index != no_scope && unit->scopes[index].caller != no_scope;) {
    const CodeScope& scope = unit->scopes[index];
    index = scope.caller;
    frames.push_back({unit->scopes[index].function, scope.call_file, scope.call_line});
  }
  std::ranges::reverse(frames);
  return frames;
}

void DebugInfo::for_each_line(const std::function<void(const LineRange&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  Reader& units = reader();
  for (std::uint64_t start = 0, end = 0; start != std::numeric_limits<std::uint64_t>::max();
       start = end) {
    end = units.next_unit_change(start);
    const CompilationUnit* unit = units.unit_at(start);
    if (unit == nullptr) {
      continue;
    }
    const auto row = unit->row_after(start);
    end = std::min(
        {end, unit->innermost.next_change(start), row != unit->rows.end() ? row->address : end});
    if (const SourceFrame source = unit->source_at(start); source.line != 0) {
      visit({start + load_bias_, end + load_bias_, source,
             units.number_of(*unit) << 32U | unit->innermost.at(start)});
    }
  }
}

std::optional<Problem> DebugInfo::problem() const {
  const std::scoped_lock lock(mutex_);
  if (!reader_ || reader_->failure().empty()) {
    return std::nullopt;
  }
  return Problem{
      .code = "symbols.unreadable_dwarf",
      .file = files_.main.name(),
      .cause = "source lines are missing, as its DWARF cannot be read: " + reader_->failure(),
      .advice =
          "If its debug sections are compressed, unpack them with objcopy "
          "--decompress-debug-sections"};
}

}  // namespace tracebraid
