#include "formats/perfetto/read/scan/kept_scan.hpp"

#include "base/cache/packing.hpp"
#include "formats/perfetto/read/scan/scan.hpp"
#include "formats/perfetto/read/state/index_links.hpp"

namespace tracebraid::perfetto::reader {
namespace {

class ScanLinks : public NameLinks {
public:
  explicit ScanLinks(TraceIndex& index) : NameLinks(index.names), index_(&index) {}

  using NameLinks::pack;
  using NameLinks::unpack;

  static void pack(auto& out, const Sequence* const& sequence) { out(sequence->index); }
  void unpack(auto& in, const Sequence*& sequence) const {
    const auto place = in.template next<std::uint32_t>();
    in.require(place < index_->sequences.size());
    sequence = &index_->sequences[place];
  }

  // The files are in the key, and the pool fills as names come.
  static void pack(auto& /*out*/, const std::vector<InputFile>& /*files*/) {}
  static void unpack(auto& /*in*/, std::vector<InputFile>& /*files*/) {}
  static void pack(auto& /*out*/, const NamePool& /*names*/) {}
  static void unpack(auto& /*in*/, NamePool& /*names*/) {}

private:
  TraceIndex* index_;
};

}  // namespace

std::unique_ptr<TraceIndex> recall_or_scan(const std::vector<InputFile>& files,
                                           const cache::Index& kept, Workers& workers,
                                           Diagnostics& diagnostics) {
  std::vector<Problem> problems;
  if (const std::optional<std::string> bytes = kept.load()) {
    auto index = std::make_unique<TraceIndex>();
    if (cache::unpack(*bytes, ScanLinks(*index), problems, *index)) {
      index->files = files;
      diagnostics.report_all(problems);
      return index;
    }
  }
  Diagnostics found;
  std::unique_ptr<TraceIndex> index = scan_files(files, workers, found);
  problems = found.problems();
  if (kept.is_on()) {
    cache::Packer out{ScanLinks(*index)};
    out(problems, *index);
    kept.store(out.bytes());
  }
  diagnostics.report_all(problems);
  return index;
}

}  // namespace tracebraid::perfetto::reader
