#include "pipeline/gather.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>
#include <utility>

#include "base/cache/folder.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"
#include "pipeline/formats.hpp"
#include "pipeline/own_output.hpp"
#include "pipeline/unpack.hpp"

namespace tracebraid {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_input_name = "stdin";
constexpr int packing_depth_limit = 4;

/// What file managers, version control and our own index and unfinished output leave in a folder.
bool is_litter(std::string_view name) {
  static constexpr std::array<std::string_view, 8> patterns{
      ".DS_Store",   "__MACOSX", "._*",           "Thumbs.db",
      "desktop.ini", ".git*",    ".tracebraid-*", cache::Folder::file_pattern};
  return std::ranges::any_of(patterns,
                             [&](std::string_view pattern) { return glob_matches(pattern, name); });
}

bool stands_for_its_folder(const std::string& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    return false;
  }
  const InputFile file = InputFile::on_disk(path, path);
  return std::ranges::any_of(all_formats(), [&](const Format& format) {
    return format.stands_for_folder != nullptr && format.stands_for_folder(file);
  });
}

std::string root_of(const std::string& path) {
  if (path == "-") {
    return std::string(standard_input_name);
  }
  std::string root = stands_for_its_folder(path) ? fs::path(path).parent_path().string() : path;
  while (root.size() > 1 && root.ends_with('/')) {
    root.pop_back();
  }
  return root.empty() ? "." : root;
}

class FolderWalk {
public:
  explicit FolderWalk(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  std::vector<InputFile> run(const fs::path& root) {
    visit(root);
    // Links come last, so that a file that is reached both ways keeps its real name.
    while (!links_.empty()) {
      for (const fs::path& link : std::exchange(links_, {})) {
        visit(link);
      }
    }
    return std::move(files_);
  }

private:
  void visit(const fs::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || ::access(path.c_str(), R_OK) != 0) {
      const int code = errno;
      report(path, std::generic_category().message(code),
             code == EACCES ? Severity::damage : Severity::warning);
    } else if (S_ISREG(status.st_mode)) {
      files_.push_back(InputFile::on_disk(path, path));
    } else if (S_ISDIR(status.st_mode) && seen_.emplace(status.st_dev, status.st_ino).second) {
      visit_entries(path);
    }
  }

  void visit_entries(const fs::path& folder) {
    std::error_code error;
    std::set<fs::path> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      entries.insert(entry->path());
    }
    if (error) {
      report(folder, error.message(), Severity::damage);
    }
    for (const fs::path& entry : entries) {
      if (is_litter(entry.filename().string())) {
        continue;
      }
      if (fs::is_symlink(entry, error)) {
        links_.push_back(entry);
      } else {
        visit(entry);
      }
    }
  }

  void report(const fs::path& path, const std::string& reason, Severity severity) {
    diagnostics_.report({.severity = severity,
                         .code = "input.unreadable",
                         .file = path,
                         .cause = "skipped: " + reason});
  }

  Diagnostics& diagnostics_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::vector<fs::path> links_;
  std::vector<InputFile> files_;
};

/// Readers go back and forth in their input, so a pipe has to become a file.
InputFile save_pipe(const std::string& path, const std::string& name, Scratch& scratch) {
  const auto close = [](std::FILE* stream) { return stream == stdin ? 0 : std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> in(
      path == "-" ? stdin : std::fopen(path.c_str(), "rbe"));
  const std::string location = scratch.new_path();
  OutputFile out(location, "the scratch copy of " + name);
  std::string block(std::size_t{1} << 18U, '\0');
  while (in && std::feof(in.get()) == 0 && std::ferror(in.get()) == 0) {
    out.write({block.data(), std::fread(block.data(), 1, block.size(), in.get())});
  }
  if (!in || std::ferror(in.get()) != 0) {
    refuse({.file = name, .cause = "cannot read it: " + std::generic_category().message(errno)});
  }
  out.close();
  return InputFile::on_disk(location, name);
}

std::string without_compression_ending(const std::string& name) {
  for (const std::string_view ending : {".gz", ".zst", ".xz", ".bz2", ".lz4"}) {
    if (name.ends_with(ending)) {
      return name.substr(0, name.size() - ending.size());
    }
  }
  return name;
}

Packing packing_to_undo(const InputFile& file) {
  const Packing packing = Unpacker::packing_of(file);
  const auto keeps_it = [&](const Format& format) {
    return format.stays_packed != nullptr && format.stays_packed(file);
  };
  return packing == Packing::none || std::ranges::any_of(all_formats(), keeps_it) ? Packing::none
                                                                                  : packing;
}

/// Undoes one layer of packing. False if there was none to undo.
bool unpack_layer(Gathered& input, Unpacker& unpacker, bool is_first_layer) {
  std::vector<Packing> packings;
  std::set<std::string> names;
  for (const InputFile& file : input.files) {
    packings.push_back(packing_to_undo(file));
    names.insert(file.name());
  }
  // An archive or a compressed file beside plain files is often a copy of them.
  const bool only_packed = std::ranges::count(packings, Packing::none) == 0;
  bool changed = false;
  const std::vector<InputFile> files = std::exchange(input.files, {});
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile& file = files[index];
    const bool is_archive = packings[index] == Packing::archive;
    const std::string plain_name =
        input.is_single_file ? file.name() : without_compression_ending(file.name());
    const bool is_copy = plain_name != file.name() && names.contains(plain_name);
    if (packings[index] == Packing::none || is_copy || (is_archive && !only_packed)) {
      input.files.push_back(file);
      continue;
    }
    if (is_first_layer) {
      unpacker.allow_for(file);
    }
    for (const InputFile& member : unpacker.unpack(file, packings[index])) {
      if (!is_archive) {
        input.files.push_back(
            InputFile::on_disk(member.location(), plain_name, file.is_cut() || member.is_cut()));
      } else if (std::ranges::none_of(split(member.name().substr(file.name().size()), '/'),
                                      is_litter)) {
        input.files.push_back(member);
      }
    }
    input.is_single_file = input.is_single_file && !is_archive;
    changed = true;
  }
  return changed;
}

}  // namespace

Gathered gather(const std::string& path, Scratch& scratch, Diagnostics& diagnostics) {
  Gathered input{.root = root_of(path)};
  std::error_code ignored;
  if (path == "-" || fs::is_other(path, ignored)) {
    input.files = {save_pipe(path, input.root, scratch)};
    input.is_single_file = input.is_pipe = true;
    if (std::string behind = "/dev/stdin"; path == "-" && fs::is_regular_file(behind, ignored)) {
      input.originals.push_back(std::move(behind));
    }
  } else if (fs::is_directory(input.root, ignored)) {
    input.files = FolderWalk(diagnostics).run(input.root);
  } else {
    input.files = {InputFile::on_disk(path, input.root)};
    input.is_single_file = true;
  }
  const auto set_own_outputs_aside = [&] {
    if (!input.is_single_file) {
      std::ranges::move(take_own_outputs(input.files), std::back_inserter(input.own_outputs));
    }
  };
  set_own_outputs_aside();
  for (const InputFile& file : input.files) {
    input.originals.push_back(file.location());
  }
  Unpacker unpacker(scratch, diagnostics);
  for (int depth = 0; unpack_layer(input, unpacker, depth == 0); ++depth) {
    set_own_outputs_aside();
    if (depth == packing_depth_limit) {
      refuse({.file = input.root,
              .cause =
                  "it is packed more than " + std::to_string(packing_depth_limit) + " layers deep",
              .advice = "If it is a real trace, unpack it yourself"});
    }
  }
  std::ranges::stable_sort(input.files, {}, &InputFile::name);
  std::ranges::stable_sort(input.own_outputs, {}, &InputFile::name);
  return input;
}

std::string default_name(const std::string& path) {
  std::error_code ignored;
  const fs::path root = fs::absolute(root_of(path), ignored).lexically_normal();
  const std::string name = (root.has_filename() ? root : root.parent_path()).filename();
  return name.empty() ? "root" : name;
}

}  // namespace tracebraid
