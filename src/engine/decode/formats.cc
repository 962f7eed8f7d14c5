// The layer's entry points.
#include <utility>

#include "engine/decode/decoder.h"
#include "engine/decode/schema_cache.h"
#include "engine/runtime/error.h"

std::unique_ptr<OlapDecoder> olap::make_decoder(const OlapDecoderOptions& options,
                                                std::unique_ptr<SchemaSource> schemas) {
  switch (options.format) {
    case OLAP_FORMAT_JSON:
      return make_json_decoder(options);
    case OLAP_FORMAT_CSV:
      return make_csv_decoder(options);
    case OLAP_FORMAT_DEBEZIUM:
      return make_debezium_decoder(options, std::move(schemas));
    default:
      if (!schemas) {
        throw Error(sqlstate::kInvalidParameter,
                    "the formats avro and protobuf need the server option \"schema_registry\"");
      }
      return make_binary_decoder(options, std::move(schemas));
  }
}

OlapDecoder* olap_decoder_create(const OlapDecoderOptions* options, OlapError* error) {
  OlapDecoder* decoder = nullptr;
  olap::guarded(error, [&] {
    const bool is_text = options->format == OLAP_FORMAT_JSON || options->format == OLAP_FORMAT_CSV;
    const bool uses_registry = options->registry.urls != nullptr && !is_text;
    decoder = olap::make_decoder(*options,
                                 uses_registry ? olap::open_registry(options->registry) : nullptr)
                  .release();
  });
  return decoder;
}

void olap_decoder_destroy(OlapDecoder* decoder) {
  delete decoder;
}

bool olap_decoder_request_schemas(OlapDecoder* decoder, const OlapMessage* messages, size_t count,
                                  OlapError* error) {
  return olap::guarded(error, [&] { decoder->request_schemas({messages, count}); });
}

bool olap_decoder_awaits_schemas(const OlapDecoder* decoder, int64_t patience_ms) {
  return decoder->awaits_schemas(patience_ms);
}

bool olap_decode(OlapDecoder* decoder, const OlapMessage* messages, size_t count,
                 OlapDecodedMessage* results, OlapError* error) {
  return olap::guarded(error, [&] { decoder->decode({messages, count}, results); });
}
