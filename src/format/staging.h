/* staging.h: how a profile that is recorded on local storage is found from the run's directory. */
#pragma once

/* Where to record if not in place. For a launcher, on any file system. */
#define SETTING_LOCAL_DIR "CAIRN_LOCAL_DIR"
/* The run's directory, if SETTING_OUTPUT is a launcher's staging directory. */
#define SETTING_STAGED_FOR "CAIRN_STAGED_FOR"

/* Starts the name of every staging directory. */
#define STAGING_PREFIX "cairn-staged-"
/* RUN.staged is a link to the local directory in which a launcher's files are, until it ends. */
#define STAGED_SUFFIX ".staged"
/* In that directory, a link back. Once the launcher has removed it, processes move their own files.
 */
#define STAGING_HOME ".home"
/* On a file system without symbolic links, a link is a file that holds this and then the path. */
#define LINK_MAGIC "CAIRNLNK"
