// The peer for CoreSight speed: libopencsd at its best, with the trace and the memory images in
// RAM and a sink that only counts. Prints the instructions of a snapshot's PFT and ETMv4 units.

#include <fmt/core.h>
#include <opencsd/c_api/opencsd_c_api.h>

#include <deque>
#include <filesystem>
#include <set>

#include "base/bytes.hpp"
#include "formats/coresight/snapshot.hpp"

namespace {

using namespace tracebraid;
using namespace tracebraid::coresight;

Capture read_folder(const std::filesystem::path& folder) {
  const auto open = [](const std::filesystem::path& path) {
    return InputFile::on_disk(path, path);
  };
  std::vector<InputFile> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files.push_back(open(entry.path()));
  }
  std::vector<bool> used(files.size());
  Diagnostics diagnostics;
  return read_snapshot(open(folder / "snapshot.ini"), files, used, diagnostics);
}

void require(ocsd_err_t status, std::string_view step) {
  if (status != OCSD_OK) {
    throw Error(fmt::format("libopencsd cannot {}: error {}", step, static_cast<int>(status)));
  }
}

/// Returns false for a unit of another protocol.
bool add_decoder(dcd_tree_handle_t tree, const TraceUnit& unit) {
  const auto value = [&](std::string_view name) {
    return static_cast<std::uint32_t>(unit.find(name).value_or(0));
  };
  const auto create = [&](const char* protocol, const auto& config) {
    unsigned char id = 0;
    require(ocsd_dt_create_decoder(tree, protocol, OCSD_CREATE_FLG_FULL_DECODER, &config, &id),
            "make a decoder");
    return true;
  };
  if (unit.type.starts_with("pft") || unit.type.starts_with("ptm")) {
    return create(OCSD_BUILTIN_DCD_PTM,
                  ocsd_ptm_cfg{value("etmidr"), value("etmcr"), value("etmccer"),
                               value("etmtraceidr"), ARCH_V7, profile_CortexA});
  }
  return unit.type.starts_with("etm4") &&
         create(
             OCSD_BUILTIN_DCD_ETMV4I,
             ocsd_etmv4_cfg{value("trcidr0"), value("trcidr1"), value("trcidr2"), value("trcidr8"),
                            value("trcidr9"), value("trcidr10"), value("trcidr11"),
                            value("trcidr12"), value("trcidr13"), value("trcconfigr"),
                            value("trctraceidr"), ARCH_V8, profile_CortexA});
}

ocsd_datapath_resp_t count_element(const void* total, ocsd_trc_index_t /*index*/,
                                   std::uint8_t /*id*/, const ocsd_generic_trace_elem* element) {
  if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
    *static_cast<std::uint64_t*>(const_cast<void*>(total)) += element->num_instr_range;
  }
  return OCSD_RESP_CONT;
}

void feed(dcd_tree_handle_t tree, Bytes trace) {
  for (std::size_t at = 0; at < trace.size();) {
    std::uint32_t taken = 0;
    const auto size =
        static_cast<std::uint32_t>(std::min<std::size_t>(trace.size() - at, 1U << 20U));
    if (!OCSD_DATA_RESP_IS_CONT(ocsd_dt_process_data(
            tree, OCSD_OP_DATA, static_cast<ocsd_trc_index_t>(at), size, &trace[at], &taken))) {
      throw Error(fmt::format("libopencsd stopped at offset {}", at + taken));
    }
    at += taken;
  }
  ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, nullptr, nullptr);
}

std::uint64_t count_buffer(const Capture& capture, std::size_t index) {
  const TraceBuffer& buffer = capture.buffers[index];
  const std::unique_ptr<void, decltype(&ocsd_destroy_dcd_tree)> tree(
      ocsd_create_dcd_tree(
          buffer.framing == Framing::raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
          OCSD_DFRMTR_FRAME_MEM_ALIGN),
      &ocsd_destroy_dcd_tree);
  std::deque<std::string> images;
  std::set<std::uint64_t> addresses;
  for (const Capture::Unit& unit : capture.units) {
    if (unit.buffer != index || !add_decoder(tree.get(), unit.settings)) {
      continue;
    }
    for (const auto& [file, segment, visibility] : unit.dumps) {
      if (addresses.insert(segment.address).second) {
        const Bytes image =
            as_bytes(images.emplace_back(file.read(segment.file_offset, segment.size)));
        require(ocsd_dt_add_buffer_mem_acc(tree.get(), segment.address, OCSD_MEM_SPACE_ANY,
                                           image.data(), static_cast<std::uint32_t>(image.size())),
                "take a memory image");
      }
    }
  }
  std::uint64_t total = 0;
  require(ocsd_dt_set_gen_elem_outfn(tree.get(), count_element, &total), "take the sink");
  std::vector<std::uint8_t> trace(buffer.size());
  feed(tree.get(), Bytes(trace).first(buffer.read(0, trace)));
  return total;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    throw Error("usage: opencsd_count SNAPSHOT_FOLDER");
  }
  const Capture capture = read_folder(argv[1]);
  std::uint64_t total = 0;
  for (std::size_t index = 0; index < capture.buffers.size(); ++index) {
    total += count_buffer(capture, index);
  }
  fmt::print("{} instructions\n", total);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "opencsd_count: %s\n", error.what());
  return 1;
}
