#include "base/cache/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <vector>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::cache {
namespace {

/// Each write looks at them all.
constexpr std::size_t most_files = 1000;
/// An unfinished file of this age was left by a process that was killed.
constexpr std::chrono::hours abandoned_after{24};

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// What passes its checksum is believed, so it must be the user's own.
bool is_private_folder(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::optional<Folder> Folder::of_user() {
  const std::string_view cache_home = environment_value("XDG_CACHE_HOME");
  const std::string_view home = environment_value("HOME");
  const Folder folder{
      cache_home.starts_with('/') ? fmt::format("{}/tracebraid", cache_home)
                                  : fmt::format("{}/.cache/tracebraid", home),
      parse_unsigned(environment_value("TRACEBRAID_CACHE_LIMIT")).value_or(std::uint64_t{2} << 30U),
      parse_unsigned(environment_value("TRACEBRAID_CACHE_FROM")).value_or(256 * 1024)};
  const bool has_place = cache_home.starts_with('/') || home.starts_with('/');
  return has_place && folder.limit != 0 ? std::optional(folder) : std::nullopt;
}

std::string Folder::file_for(std::string_view key) const {
  return fmt::format("{}/{:016x}{}", path, checksum(key), file_pattern.substr(1));
}

std::optional<Section> Folder::read(std::string_view key) const {
  const std::string name = file_for(key);
  struct stat status {};
  if (::stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || !is_private_folder(path)) {
    return std::nullopt;
  }
  std::shared_ptr<const Descriptor> file;  // It stays open, as another run may evict the name.
  try {
    file = std::make_shared<Descriptor>(name, O_RDONLY, name);
  } catch (const Error&) {
    return std::nullopt;
  }
  ::utimensat(AT_FDCWD, name.c_str(), nullptr, 0);
  const auto read = [file](std::uint64_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    try {
      bytes.resize(file->read_at(offset, {reinterpret_cast<std::uint8_t*>(bytes.data()), size}));
    } catch (const Error&) {
      bytes.clear();
    }
    return bytes;
  };
  return Section::open(read, static_cast<std::uint64_t>(status.st_size), key,
                       [name] { ::unlink(name.c_str()); });
}

bool Folder::prepare() const {
  std::filesystem::path so_far;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    ::mkdir((so_far /= part).c_str(), S_IRWXU);
  }
  return is_private_folder(path);
}

void Folder::evict() const {
  namespace fs = std::filesystem;
  struct Kept {
    fs::file_time_type used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<Kept> files;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code gone;
    const fs::file_time_type used = entry->last_write_time(gone);
    if (glob_matches(file_pattern, name)) {
      if (const std::uint64_t size = entry->file_size(gone); !gone) {
        files.push_back({used, size, entry->path()});
      }
    } else if (!gone && name.starts_with(".tracebraid-") &&
               used < fs::file_time_type::clock::now() - abandoned_after) {
      fs::remove_all(entry->path(), gone);
    }
  }
  std::ranges::sort(files, std::greater(), &Kept::used);
  std::uint64_t total = 0;
  for (std::size_t place = 0; place < files.size(); ++place) {
    if (total += files[place].size; total > limit || place >= most_files) {
      ::unlink(files[place].path.c_str());
    }
  }
}

}  // namespace tracebraid::cache
