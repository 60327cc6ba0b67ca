#include "test/support/session.h"

#include "test/support/job.h"

#ifdef MPI_SESSION_NULL
static MPI_Session session;

MPI_Comm session_open(const char *thread_level)
{
    if (mpi_is_open_mpi() && layout_is("solo"))
        test_skip("Open MPI's sessions need a launcher");
    MPI_Info info;
    MPI_Group group;
    MPI_Comm everyone;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", thread_level);
    CHECK_EQUAL(MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session), MPI_SUCCESS);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "dtl.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &everyone);
    MPI_Group_free(&group);
    return everyone;
}

void session_close(MPI_Comm *everyone)
{
    MPI_Comm_free(everyone);
    CHECK_EQUAL(MPI_Session_finalize(&session), MPI_SUCCESS);
}
#else
MPI_Comm session_open(const char *thread_level)
{
    (void)thread_level;
    test_skip("this MPI has no sessions");
}

void session_close(MPI_Comm *everyone)
{
    (void)everyone;
}
#endif
