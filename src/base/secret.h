/* Keys that nobody can guess. */
#ifndef MOAT_BASE_SECRET_H
#define MOAT_BASE_SECRET_H

/* 192 random bits, in hexadecimal. */
typedef struct {
  char text[49];
} moat_secret;

/* Aborts if the system has no randomness to give. */
moat_secret moat_secret_new(void);

#endif
