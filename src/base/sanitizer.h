/* MOAT_SANITIZED is 1 in a build with AddressSanitizer, and else 0. */
#ifndef MOAT_BASE_SANITIZER_H
#define MOAT_BASE_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__)
#define MOAT_SANITIZED 1
#elif defined(__has_feature)
#define MOAT_SANITIZED __has_feature(address_sanitizer)
#else
#define MOAT_SANITIZED 0
#endif

#endif
