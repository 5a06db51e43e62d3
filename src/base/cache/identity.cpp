#include "base/cache/identity.hpp"

#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "base/bytes.hpp"
#include "base/cache/section.hpp"
#include "base/input_file.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::cache {
namespace {

using ProgramHeader = ElfW(Phdr);

std::string_view build_id_among(std::string_view notes, std::size_t alignment) {
  const auto aligned = [alignment](std::size_t size) {
    return (size + alignment - 1) & -alignment;
  };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = std::min(aligned(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with(ELF_NOTE_GNU)) {
      return notes.substr(start, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(start + note.n_descsz), notes.size()));
  }
  return {};
}

int take_own_build_id(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  const std::span<const ProgramHeader> headers(object->dlpi_phdr, object->dlpi_phnum);
  const auto here = reinterpret_cast<std::uintptr_t>(&take_own_build_id) - object->dlpi_addr;
  if (std::ranges::none_of(headers, [here](const ProgramHeader& header) {
        return header.p_type == PT_LOAD && here - header.p_vaddr < header.p_memsz;
      })) {
    return 0;
  }
  for (const ProgramHeader& header : headers) {
    if (header.p_type == PT_NOTE) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + header.p_vaddr);
      *static_cast<std::string*>(result) +=
          build_id_among({notes, header.p_memsz}, std::max<std::size_t>(header.p_align, 4));
    }
  }
  return 1;
}

std::int64_t in_nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>(Int128{time.tv_sec} * 1'000'000'000 + time.tv_nsec);
}

}  // namespace

std::string build_identity() {
  std::string identity;
  ::dl_iterate_phdr(take_own_build_id, &identity);
  return identity;
}

FileIdentity FileIdentity::of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return {};
  }
  try {
    const InputFile file = InputFile::on_disk(path, path);
    const std::uint64_t tail = file.size() - std::min(file.size(), InputFile::head_size);
    return {status.st_dev,
            status.st_ino,
            file.size(),
            in_nanoseconds(status.st_mtim),
            in_nanoseconds(status.st_ctim),
            checksum(file.head() + file.read(tail, InputFile::head_size))};
  } catch (const Error&) {
    return {};
  }
}

bool FileIdentity::was_settled_at(std::chrono::system_clock::time_point time) const {
  using namespace std::chrono_literals;
  // The kernel's clock ticks a hundred times a second at least. FAT keeps only every other second.
  const std::chrono::nanoseconds tick = changed % 1'000'000'000 == 0 ? 2020ms : 20ms;
  return std::chrono::nanoseconds(changed) < time.time_since_epoch() - tick;
}

}  // namespace tracebraid::cache
