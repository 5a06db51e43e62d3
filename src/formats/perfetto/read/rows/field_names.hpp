#pragma once

#include <string>

/// The fields that the reader names itself.
namespace tracebraid::perfetto::reader::field_name {

inline const std::string type = "type";
inline const std::string track = "track";
inline const std::string track_uuid = "track_uuid";
inline const std::string async_id = "async_id";
inline const std::string cpu = "cpu";
inline const std::string pid = "pid";
inline const std::string tid = "tid";
inline const std::string category = "category";
inline const std::string phase = "phase";
inline const std::string value = "value";
inline const std::string name = "name";
inline const std::string flow_ids = "flow_ids";
inline const std::string terminating_flow_ids = "terminating_flow_ids";
inline const std::string correlation_id = "correlation_id";
inline const std::string bind_id = "bind_id";
inline const std::string source_location = "source_location";
inline const std::string posted_from = "posted_from";
inline const std::string message = "message";
inline const std::string priority = "priority";
inline const std::string thread_time = "thread_time";
inline const std::string thread_instruction_count = "thread_instruction_count";
inline const std::string buffer = "buffer";
inline const std::string uid = "uid";
inline const std::string tag = "tag";

}  // namespace tracebraid::perfetto::reader::field_name
