
#define JOIN(a, b) a##_##b
#define EXPAND(a, b) JOIN(a, b)
#define FN(name) EXPAND(GUEST, name)
#define A32 __attribute__((target("arm"), noipa))
#define T32 __attribute__((target("thumb"), noipa))
typedef unsigned u32;
static u32 data[48];

T32 u32 FN(random)(u32 s) { s ^= s << 13; s ^= s >> 17; return s ^ s << 5; }
A32 u32 FN(crc)(u32 crc, u32 word) {
    for (int bit = 0; bit < 8; bit++)
        crc = (crc ^ word >> bit) & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    return crc;
}
A32 u32 FN(checksum)(const u32 *p, u32 n) { u32 c = 0; while (n--) c = FN(crc)(c, *p++); return c; }
T32 int FN(ascending)(u32 a, u32 b) { return a < b; }
A32 int FN(by_low_byte)(u32 a, u32 b) { return (a & 255) < (b & 255); }
T32 void FN(sort)(u32 *p, int n, int (*less)(u32, u32)) {
    if (n < 2) return;
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (i == n - 1 || less(p[i], p[n - 1])) { u32 t = p[i]; p[i] = p[kept]; p[kept++] = t; }
    FN(sort)(p, kept - 1, less);
    FN(sort)(p + kept, n - kept, less);
    __asm__ volatile("");
}
T32 u32 FN(clamp)(u32 v) { return v > 1000 ? v % 1000 : v; }
T32 u32 FN(scale)(u32 v) { return FN(clamp)(v * 3 + 1); }
T32 u32 FN(dispatch)(u32 op, u32 v) {
    switch (op & 7) {
    case 0: return FN(scale)(v) + 1;
    case 1: return v + 7;
    case 2: return FN(crc)(v, op) + 2;
    case 3: __asm__ volatile("isb"); return v;
    case 4: __asm__ volatile("dmb"); return v ^ op;
    case 5: return FN(clamp)(v) + 3;
    default: return v * 5;
    }
}
T32 u32 FN(job)(u32 s) {
    u32 n = 12 + s % 36;
    for (u32 i = 0; i < n; i++) data[i] = s = FN(random)(s);
    FN(sort)(data, n, s & 16 ? FN(ascending) : FN(by_low_byte));
    for (u32 i = 0; i < n; i++) s = FN(dispatch)(data[i] >> 9, s);
    return FN(checksum)(data, n) + s;
}
T32 void _start(void) {
    u32 s = SEED;
    for (int i = 0; i < 16; i++) s = FN(job)(s | 1);
    __asm__ volatile("movs r0, #0\n movs r7, #1\n svc 0");
}
