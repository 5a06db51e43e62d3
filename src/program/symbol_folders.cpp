#include "program/symbol_folders.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/text.hpp"
#include "program/elf_file.hpp"

namespace tracebraid {
namespace {

namespace fs = std::filesystem;

/// Above the files of a kernel's build tree, and few enough to list in a second or two.
constexpr std::size_t most_indexed_files = 500'000;

std::optional<InputFile> readable_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), R_OK) == 0
             ? std::optional(InputFile::on_disk(path, path))
             : std::nullopt;
}

/// `path` as it lies in a copy of its machine's root at `folder`. It cannot lead out of that.
std::string below(const std::string& folder, std::string_view path) {
  return fs::path(folder) / (fs::path("/") / path).lexically_normal().relative_path();
}

std::uint32_t checksum_of(const InputFile& file) {
  std::vector<std::uint8_t> piece(std::size_t{256} * 1024);
  uLong checksum = 0;
  std::uint64_t offset = 0;
  while (const std::size_t size = file.read(offset, piece)) {
    checksum = crc32_z(checksum, piece.data(), size);
    offset += size;
  }
  return static_cast<std::uint32_t>(checksum);
}

}  // namespace

bool is_same_build(std::string_view one, std::string_view other) {
  constexpr std::size_t recorded_digits = 40;
  const auto as_recorded = [](std::string_view id) {
    std::string digits(id);
    digits.resize(recorded_digits, '0');
    return digits;
  };
  return as_recorded(one) == as_recorded(other);
}

/// Every file below the folders. It is made only when a file is in none of its usual places.
struct SymbolFolders::Index {
  std::once_flag is_made;
  std::set<std::pair<std::string, std::string>> names_and_paths;
};

struct SymbolFolders::Search {
  std::string wanted_for;  ///< The program, for a message.
  std::string build_id;
  std::optional<std::uint32_t> checksum;  ///< Decides where there is no build id.
  bool needs_code = false;
  std::vector<std::string> places;  ///< Tried after those that the build id names.
  std::vector<std::string> names;   ///< Tried last, at any depth, if the build can be checked.

  std::optional<InputFile> found;
  bool is_over = false;  ///< A debug file with symbols alone serves only until one has lines.
  std::string other_build;

  void consider(const std::string& path) {
    const std::optional<InputFile> file = is_over ? std::nullopt : readable_file(path);
    const std::optional<ElfFile> elf(file);
    if (!elf || elf->machine() == EM_NONE) {
      return;
    }
    const bool is_enough = needs_code ? elf->has_code() : elf->has_lines();
    if (!is_enough && (needs_code || elf->has_code())) {
      return;  // A debug file in place of the program, or the other way round.
    }
    if (is_of_build(*file, *elf)) {
      found = file;
      is_over = is_enough;
    } else if (other_build.empty()) {
      other_build = path;
    }
  }

  [[nodiscard]] bool is_of_build(const InputFile& file, const ElfFile& elf) const {
    return !build_id.empty() ? is_same_build(elf.build_id(), build_id)
                             : !checksum || checksum == checksum_of(file);
  }
};

SymbolFolders::SymbolFolders(std::vector<std::string> folders, Diagnostics& diagnostics)
    : folders_(std::move(folders)), diagnostics_(&diagnostics), index_(std::make_shared<Index>()) {
  for (const std::string& folder : folders_) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
      refuse({.file = folder,
              .cause = "there is no such folder",
              .advice = "Give --symbols a folder of programs and debug files, or --image a file"});
    }
  }
}

std::optional<InputFile> SymbolFolders::find_binary(std::string_view path,
                                                    std::string_view build_id) const {
  Search search{.wanted_for = std::string(path),
                .build_id = std::string(build_id),
                .needs_code = true,
                .names = {std::string(last_part(path))}};
  for (const std::string& folder : folders_) {
    search.places.insert(search.places.end(),
                         {below(folder, path), below(folder, last_part(path))});
  }
  return find(std::move(search));
}

std::optional<InputFile> SymbolFolders::find_cached(std::string_view build_id,
                                                    std::string_view name) const {
  for (const std::string& place : places_of_build(build_id)) {
    if (auto file = readable_file(below(place, name))) {
      return file;
    }
  }
  return std::nullopt;
}

std::optional<InputFile> SymbolFolders::find_debug_file(const InputFile& program,
                                                        const ElfFile& elf) const {
  const std::string name(program.base_name());
  Search search{.wanted_for = program.name(), .build_id = elf.build_id()};
  if (const std::optional<ElfFile::Link> link = elf.debug_link()) {
    const std::string beside = fs::path(program.location()).parent_path();
    search.checksum = link->checksum;
    search.names = {std::string(last_part(link->path))};
    search.places = {below(beside, search.names[0]), below(beside, ".debug/" + search.names[0])};
  }
  search.names.insert(search.names.end(), {name + ".debug", name});
  return find(std::move(search));
}

std::optional<InputFile> SymbolFolders::find_supplement(const ElfFile& elf) const {
  const std::optional<ElfFile::Link> link = elf.supplement_link();
  return link ? find({.wanted_for = link->path,
                      .build_id = link->build_id,
                      .names = {std::string(last_part(link->path))}})
              : std::nullopt;
}

std::optional<InputFile> SymbolFolders::find(Search search) const {
  for (const std::string& place : places_of_build(search.build_id)) {
    for (const char* ending :
         {".debug", "/debug", "/debuginfo", "/elf", "/vdso", "/executable", ""}) {
      search.consider(place + ending);
    }
  }
  for (const std::string& path : search.places) {
    search.consider(path);
  }
  const bool can_be_checked = !search.build_id.empty() || search.checksum;
  for (const std::string& name : search.names) {
    if (can_be_checked && !search.is_over) {
      for (const std::string& path : files_named(name)) {
        search.consider(path);
      }
    }
  }
  if (!search.found && !search.other_build.empty() && diagnostics_ != nullptr) {
    diagnostics_->report(
        {.code = "symbols.other_build",
         .file = search.other_build,
         .cause = fmt::format("this file is of another build than {}, so it is not used",
                              search.wanted_for),
         .advice = search.build_id.empty()
                       ? "Give --symbols the folder with the debug file of that build"
                       : "Give --symbols the folder with the build " + search.build_id});
  }
  return search.found;
}

std::vector<std::string> SymbolFolders::places_of_build(std::string_view build_id) const {
  std::vector<std::string> places;
  if (build_id.size() > 2) {
    const std::string split =
        fmt::format(".build-id/{}/{}", build_id.substr(0, 2), build_id.substr(2));
    for (const std::string& folder : folders_) {
      places.insert(places.end(), {below(folder, split), below(folder, "usr/lib/debug/" + split),
                                   below(folder, build_id)});
    }
  }
  return places;
}

std::vector<std::string> SymbolFolders::files_named(std::string_view name) const {
  if (folders_.empty()) {
    return {};
  }
  auto& files = index_->names_and_paths;
  std::call_once(index_->is_made, [&] {
    for (const std::string& folder : folders_) {
      std::error_code error;
      fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                             error);
      for (; !error && entry != fs::end(entry); entry.increment(error)) {
        if (files.size() == most_indexed_files) {
          diagnostics_->report(
              {.code = "symbols.large_folder",
               .file = folder,
               .cause =
                   fmt::format("only the first {} files were searched by name", most_indexed_files),
               .advice = "Give --symbols a folder that is nearer to the programs"});
          return;
        }
        files.emplace(entry->path().filename(), entry->path());
      }
    }
  });
  std::vector<std::string> paths;
  for (auto file = files.lower_bound({std::string(name), ""});
       file != files.end() && file->first == name; ++file) {
    paths.push_back(file->second);
  }
  return paths;
}

}  // namespace tracebraid
