/* The command line. */
#ifndef MOAT_CLI_CLI_H
#define MOAT_CLI_CLI_H

/* Runs the command, and returns the exit status. */
int moat_cli_main(int argc, char **argv);

#endif
