// Stands in for the shim: keeps one table's segments in memory, and drives jobs.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/runtime/job.h"

namespace olap::test {

// An error that came through the C interface.
struct EngineError : std::runtime_error {
  explicit EngineError(const OlapError& error)
      : std::runtime_error(error.message), sqlstate(error.sqlstate) {}

  std::string sqlstate;
};

inline void throw_if_failed(const OlapError& error) {
  if (error.sqlstate[0] != '\0') {
    throw EngineError(error);
  }
}

using WriterHandle = std::unique_ptr<OlapWriter, decltype(&olap_writer_destroy)>;

inline WriterHandle make_writer(const OlapTable& table) {
  OlapError error{};
  WriterHandle writer(olap_writer_create(&table, &error), olap_writer_destroy);
  throw_if_failed(error);
  return writer;
}

inline void append(const WriterHandle& writer, const OlapValue* rows, size_t row_count) {
  OlapError error{};
  olap_writer_append(writer.get(), rows, row_count, &error);
  throw_if_failed(error);
}

class MemoryStore {
 public:
  struct Stored {
    std::string summary;
    std::map<uint32_t, std::string> chunks;
    OlapNewSegment facts{};  // without its summary
    bool live = true;
  };
  using Handler = std::function<void(const OlapRequest&)>;

  // Runs the job to its end and destroys it. `other` gets the requests that are not about chunks.
  void run(OlapJob* job, const Handler& other = nullptr) {
    const std::unique_ptr<OlapJob, decltype(&olap_job_destroy)> owner(job, olap_job_destroy);
    drive(job, other);
  }

  // The same, but leaves the job to its caller.
  void drive(OlapJob* job, const Handler& other = nullptr) {
    OlapError error{};
    while (const OlapRequest* request = olap_job_step(job, &error)) {
      if (!serve(*request) && other) {
        other(*request);
      }
    }
    throw_if_failed(error);
  }

  // Runs engine code that may ask for chunks.
  void in_job(std::function<void()> body) { run(make_job(std::move(body))); }

  void flush(const WriterHandle& writer, bool seal) {
    OlapError error{};
    OlapJob* job = olap_writer_flush(writer.get(), seal, &error);
    throw_if_failed(error);
    run(job);
  }

  // `values` are rows, one after the other.
  void write(const OlapTable& table, const std::vector<OlapValue>& values, bool seal = false) {
    const WriterHandle writer = make_writer(table);
    append(writer, values.data(), values.size() / table.column_count);
    flush(writer, seal);
  }

  // Replaces all segments.
  void merge(const OlapTable& table, bool seal) {
    const std::vector<OlapSegment> inputs = segments();
    OlapError error{};
    OlapJob* job =
        olap_merge_start(&table, inputs.data(), static_cast<int>(inputs.size()), seal, &error);
    throw_if_failed(error);
    run(job);
    for (const OlapSegment& input : inputs) {
      stored[input.id].live = false;
    }
  }

  [[nodiscard]] std::vector<OlapSegment> segments() const {
    std::vector<OlapSegment> live;
    for (size_t id = 0; id < stored.size(); ++id) {
      const std::string& summary = stored[id].summary;
      if (stored[id].live) {
        live.push_back({static_cast<int64_t>(id), {summary.data(), summary.size()}, {}});
      }
    }
    return live;
  }

  std::deque<Stored> stored;  // by segment id
  int chunks_read = 0;

 private:
  bool serve(const OlapRequest& request) {
    switch (request.kind) {
      case OLAP_REQUEST_ROW_SOURCES:
        return true;
      case OLAP_REQUEST_READ_CHUNK:
        read_chunk(*static_cast<OlapReadChunk*>(request.body));
        return true;
      case OLAP_REQUEST_WRITE_CHUNK: {
        const auto& chunk = *static_cast<const OlapWriteChunk*>(request.body);
        next_.chunks[chunk.number].assign(chunk.data.data, chunk.data.size);
        return true;
      }
      case OLAP_REQUEST_ADD_SEGMENT:
        next_.facts = *static_cast<const OlapNewSegment*>(request.body);
        next_.summary.assign(next_.facts.summary.data, next_.facts.summary.size);
        next_.facts.summary = {};
        stored.push_back(std::exchange(next_, {}));
        return true;
      default:
        return false;
    }
  }

  void read_chunk(OlapReadChunk& request) {
    ++chunks_read;
    const auto& chunks = stored.at(request.segment_id).chunks;
    const auto found = chunks.find(request.number);
    request.data =
        found == chunks.end() ? OlapBytes{} : OlapBytes{found->second.data(), found->second.size()};
  }

  Stored next_;
};

}  // namespace olap::test
