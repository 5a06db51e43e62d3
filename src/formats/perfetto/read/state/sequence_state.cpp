#include "formats/perfetto/read/state/sequence_state.hpp"

namespace tracebraid::perfetto::reader {

void Generation::add(Interned kind, std::uint64_t iid, Name text) {
  constexpr std::size_t largest_hole = 16;
  if (find(kind, iid) != nullptr) {
    return;
  }
  ++size_;
  std::vector<Name>& dense = dense_[static_cast<std::size_t>(kind)];
  if (iid <= dense.size() + largest_hole) {
    dense.resize(std::max(dense.size(), iid + 1));
    dense[iid] = text;
    return;
  }
  if (!sparse_) {
    sparse_ = std::make_unique<Sparse>();
  }
  (*sparse_)[static_cast<std::size_t>(kind)].emplace(iid, text);
}

Name Generation::find_sparse(Interned kind, std::uint64_t iid) const {
  if (!sparse_) {
    return nullptr;
  }
  const auto& names = (*sparse_)[static_cast<std::size_t>(kind)];
  const auto found = names.find(iid);
  return found == names.end() ? nullptr : found->second;
}

}  // namespace tracebraid::perfetto::reader
