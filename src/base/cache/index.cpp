#include "base/cache/index.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/cache/folder.hpp"
#include "base/cache/identity.hpp"
#include "base/cache/packing.hpp"
#include "base/descriptor.hpp"
#include "base/temporary.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::cache {

struct Index::State {
  Folder folder;
  std::chrono::system_clock::time_point start;
  std::string key;
  std::vector<std::pair<std::string, FileIdentity>> files;
};

Index::Index(State state) : state_(std::make_shared<const State>(std::move(state))) {}

Index Index::of_user() {
  const std::string build = build_identity();
  const std::optional<Folder> folder = Folder::of_user();
  return folder && !build.empty()
             ? Index(State{*folder, std::chrono::system_clock::now(), packed(build)})
             : Index();
}

Index Index::with(std::string_view key) const {
  if (!is_on()) {
    return {};
  }
  State state = *state_;
  state.key += packed(key);
  return Index(std::move(state));
}

Index Index::with(const Index& other) const {
  if (!is_on() || !other.is_on()) {
    return {};
  }
  State state = *state_;
  state.key += packed(other.state_->key);
  state.files.insert(state.files.end(), other.state_->files.begin(), other.state_->files.end());
  return Index(std::move(state));
}

Index Index::with_files(std::span<const std::string> paths) const {
  if (!is_on()) {
    return {};
  }
  State state = *state_;
  state.key += packed(paths.size());
  for (const std::string& path : paths) {
    const FileIdentity identity = FileIdentity::of(path);
    if (!identity.was_settled_at(state.start)) {
      return {};
    }
    state.key += packed(state.files.emplace_back(path, identity));
  }
  return Index(std::move(state));
}

Index Index::if_worth(std::uint64_t input_bytes) const {
  return is_on() && input_bytes >= state_->folder.smallest_input ? *this : Index();
}

std::optional<Section> Index::read() const {
  return is_on() ? state_->folder.read(state_->key) : std::nullopt;
}

std::optional<std::string> Index::load() const {
  const std::optional<Section> section = read();
  return section ? section->last_block() : std::nullopt;
}

void Index::store(std::string_view bytes) const {
  SectionWriter writer(*this);
  writer.add_block(bytes);
  writer.commit();
}

struct SectionWriter::Draft {
  explicit Draft(const Folder& folder) : beside(folder.path), room(folder.limit / 2) {
    ::chmod(path.c_str(), S_IRUSR | S_IWUSR);
    if (rlimit most{}; ::getrlimit(RLIMIT_FSIZE, &most) == 0) {  // To pass it is a fatal signal.
      room = std::min<std::uint64_t>(room, most.rlim_cur);
    }
  }

  TemporaryFolder beside;
  std::string path = beside.path() + "/section";
  Descriptor file{path, O_WRONLY | O_CREAT | O_EXCL, path};
  std::uint64_t room;  ///< One section must not push all others out.
  std::uint64_t size = 0;
  std::vector<BlockPlace> blocks;
};

SectionWriter::SectionWriter(const Index& index) : index_(index) {
  try {
    if (index.is_on() && index.state_->folder.prepare()) {
      draft_ = std::make_unique<Draft>(index.state_->folder);
    }
  } catch (const Error&) {
    draft_.reset();
  }
}

SectionWriter::~SectionWriter() = default;

void SectionWriter::append(std::string_view bytes) {
  if (draft_->size += bytes.size(); draft_->size > draft_->room) {
    draft_.reset();
    return;
  }
  try {
    draft_->file.write(bytes);
  } catch (const Error&) {
    draft_.reset();
  }
}

void SectionWriter::add_block(std::string_view bytes) {
  if (is_on()) {
    draft_->blocks.push_back({draft_->size, bytes.size(), checksum(bytes)});
    append(bytes);
  }
}

/// There is no fsync: what a power cut spoils fails its checksum.
void SectionWriter::commit() {
  if (!is_on()) {
    return;
  }
  const Index::State& state = *index_.state_;
  append(section_tail(state.key, draft_->blocks));
  const auto is_unchanged = [](const auto& file) {
    return FileIdentity::of(file.first) == file.second;
  };
  if (is_on() && std::ranges::all_of(state.files, is_unchanged) &&
      std::rename(draft_->path.c_str(), state.folder.file_for(state.key).c_str()) == 0) {
    state.folder.evict();
  }
  draft_.reset();
}

}  // namespace tracebraid::cache
