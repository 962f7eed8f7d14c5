/*
 * numeric.c keeps its layout private, but pg_upgrade freezes it. After the varlena header:
 *
 *     short form:  uint16 1 0 sign scale[6] weight[7]
 *     long form:   uint16 0 sign scale[14], int16 weight
 *     special:     uint16 1 1 ...
 *
 * then int16 digits in base 10,000, the first worth 10,000^weight, without zeros at either end.
 */
#include "postgres.h"

#include "common/int.h"
#include "fmgr.h"
#include "utils/fmgrprotos.h"

#include "bridge/decimal.h"
#include "bridge/varlena.h"

#define BASE 10000
#define BASE_DIGITS 4
#define FORM_MASK 0xC000
#define FORM_SHORT 0x8000
#define FORM_SPECIAL 0xC000
#define LONG_NEGATIVE 0x4000
#define LONG_SCALE_MASK 0x3FFF
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_SCALE_MASK 0x3F
#define SHORT_WEIGHT_SIGN 0x40
#define SHORT_WEIGHT_MASK 0x3F
/* 19 decimal digits, which the point may split unevenly. */
#define MAX_DIGITS 6

static const int powers_of_ten[BASE_DIGITS + 1] = {1, 10, 100, 1000, 10000};

typedef struct Digits
{
	bool negative;
	int scale;
	int weight;
	const char *data; /* not aligned */
	int count;
} Digits;

static inline int16
int16_at(const char *data, int position)
{
	int16 value;

	memcpy(&value, data + position * sizeof(int16), sizeof(int16));
	return value;
}

/* False for NaN and the infinities. */
static inline bool
unpack(OlapBytes bytes, Digits *digits)
{
	uint16 header = (uint16) int16_at(bytes.data, 0);
	int header_words = 1;

	if ((header & FORM_MASK) == FORM_SPECIAL)
		return false;
	if ((header & FORM_MASK) == FORM_SHORT)
	{
		digits->negative = (header & SHORT_NEGATIVE) != 0;
		digits->scale = (header >> SHORT_SCALE_SHIFT) & SHORT_SCALE_MASK;
		digits->weight = (header & SHORT_WEIGHT_MASK) - (header & SHORT_WEIGHT_SIGN);
	}
	else
	{
		digits->negative = (header & LONG_NEGATIVE) != 0;
		digits->scale = header & LONG_SCALE_MASK;
		digits->weight = int16_at(bytes.data, header_words++);
	}
	digits->data = bytes.data + header_words * sizeof(int16);
	digits->count = (int) (bytes.size / sizeof(int16)) - header_words;
	return true;
}

/* The value times 10^scale; false if that overflows. */
static inline bool
scale_to_integer(const Digits *digits, int64 *result)
{
	int64 magnitude = 0;
	int remaining = (digits->weight + 1) * BASE_DIGITS + digits->scale;

	for (int i = 0; remaining > 0; i++, remaining -= BASE_DIGITS)
	{
		int taken = Min(remaining, BASE_DIGITS);
		int digit = i < digits->count ? int16_at(digits->data, i) : 0;

		if (taken < BASE_DIGITS)
			digit /= powers_of_ten[BASE_DIGITS - taken];
		if (pg_mul_s64_overflow(magnitude, powers_of_ten[taken], &magnitude) ||
			pg_add_s64_overflow(magnitude, digit, &magnitude))
			return false;
	}
	*result = digits->negative ? -magnitude : magnitude;
	return true;
}

void
decimal_encode(Datum numeric, OlapValue *value)
{
	Digits digits;

	if (unpack(varlena_bytes(numeric), &digits) && digits.scale <= OLAP_MAX_DECIMAL_SCALE &&
		scale_to_integer(&digits, &value->integer))
	{
		value->kind = OLAP_VALUE_DECIMAL;
		value->scale = (uint8) digits.scale;
		return;
	}
	value->kind = OLAP_VALUE_BYTES;
	value->data = DatumGetCString(DirectFunctionCall1(numeric_out, numeric));
	value->size = (uint32) strlen(value->data);
}

Datum
decimal_decode(int64 integer, int scale)
{
	uint64 rest = integer < 0 ? -(uint64) integer : (uint64) integer;
	int16 digits[MAX_DIGITS];
	int first = MAX_DIGITS;
	int end = MAX_DIGITS;
	int partial = scale % BASE_DIGITS;

	if (rest != 0 && partial != 0)
	{
		digits[--first] =
			(int16) (rest % powers_of_ten[partial] * powers_of_ten[BASE_DIGITS - partial]);
		rest /= powers_of_ten[partial];
	}
	for (; rest != 0; rest /= BASE)
		digits[--first] = (int16) (rest % BASE);

	int fraction_digits = (scale + BASE_DIGITS - 1) / BASE_DIGITS;
	int weight = integer == 0 ? 0 : end - first - fraction_digits - 1;

	while (end > first && digits[end - 1] == 0)
		end--;

	uint16 header = FORM_SHORT | (integer < 0 ? SHORT_NEGATIVE : 0) | (scale << SHORT_SCALE_SHIFT) |
					(weight & (SHORT_WEIGHT_SIGN | SHORT_WEIGHT_MASK));
	Size digit_bytes = (end - first) * sizeof(int16);
	char *result = palloc(VARHDRSZ + sizeof(header) + digit_bytes);

	SET_VARSIZE(result, VARHDRSZ + sizeof(header) + digit_bytes);
	memcpy(VARDATA(result), &header, sizeof(header));
	memcpy(VARDATA(result) + sizeof(header), digits + first, digit_bytes);
	return PointerGetDatum(result);
}
