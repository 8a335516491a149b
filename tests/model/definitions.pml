/* One node's place in the definitions' in-sync set, and when it may serve, as in src/registry.
 *
 * The node is given a lease whenever leases.pml does not rule that out. The keeper is on another
 * node; in_sync.pml shows that its successor has all that it has published. */
#include "common.pml"

#define RULE_leave_only_when_fenced 1 /* must_stay */
#define RULE_count_only_members 2     /* Keeper::send_update */
#define RULE_wait_for_members 3       /* Keeper::answer_stable */
#define RULE_counted_since_up 4       /* ShardRegistry::is_current */
#define RULE_damaged_awaits_fence 5   /* Replicator::awaits_fencing */

#ifndef ENTRIES
#define ENTRIES 6 /* To go down, be fenced, come up and rejoin takes four. */
#endif
#ifndef EDITS
#define EDITS 2 /* Changes to the definitions. */
#endif

mtype = { up, down, fenced };

/* What the controller has committed about the node, after each entry. The first is 1. */
typedef View {
  mtype presence;
  byte up_since;
  bit in_sync
}
View views[ENTRIES + 2];
byte commit = 1;
byte fenced_at;

/* The keeper. */
byte keeper_view = 1;
byte published, returned;

/* An update on its way, if `update_view` is not zero. */
byte update_view, update_index;
bit update_counts;

/* The node. */
byte view = 1;
byte applied;
byte counted_at = 1; /* The keeper's view when it last said that the node counts. */

#define latest views[commit]
#define keeper_sees views[keeper_view]
#define has_room (commit <= ENTRIES)
#define may_hold_lease (latest.presence != fenced && view >= fenced_at)
#define is_current (counted_at && views[view].presence == up \
  && (views[view].up_since <= counted_at || !KEEPS(RULE_counted_since_up)))

/* A serving node has every change that has returned. */
#define check() assert(!may_hold_lease || !is_current || applied >= returned)

/* A fenced node leaves the set in the same entry. */
inline append(new_presence, is_member) {
  views[commit + 1].presence = new_presence;
  views[commit + 1].up_since = (new_presence == up && latest.presence != up -> commit + 1 : latest.up_since);
  views[commit + 1].in_sync = is_member && new_presence != fenced;
  fenced_at = (new_presence == fenced -> commit + 1 : fenced_at);
  commit++
}

active proctype cluster() {
  atomic {
    read_switch();
    latest.presence = up;
    latest.in_sync = 1
  }
end:
  do
  /* The controller. */
  :: d_step { has_room && latest.presence == up -> append(down, latest.in_sync); check() }
  :: d_step { has_room && latest.presence != up -> append(up, latest.in_sync); check() }
  :: d_step { has_room && latest.presence == down -> append(fenced, 0); check() }

  /* The keeper's placements, which may arrive late. */
  :: d_step {
    has_room && !latest.in_sync && latest.presence != fenced && keeper_sees.presence == up && !keeper_sees.in_sync ->
    append(latest.presence, 1);
    check()
  }
  :: d_step {
    has_room && latest.in_sync && keeper_sees.presence == down && !KEEPS(RULE_leave_only_when_fenced) ->
    append(latest.presence, 0);
    check()
  }

  /* The keeper. An update brings the node up to date, and replaces one that was lost. */
  :: atomic { keeper_view < commit -> select (keeper_view : keeper_view + 1 .. commit) }
  :: d_step { published < EDITS -> published++ }
  :: d_step {
    update_view = keeper_view;
    update_index = published;
    update_counts = (keeper_sees.in_sync && keeper_sees.presence == up) || !KEEPS(RULE_count_only_members)
  }
  :: d_step {
    returned < published && (applied > returned || !keeper_sees.in_sync || !KEEPS(RULE_wait_for_members)) ->
    returned++;
    check()
  }

  /* A node that finds its copy damaged would leave the set of any other log by itself. */
  :: d_step { has_room && latest.in_sync && !KEEPS(RULE_damaged_awaits_fence) -> append(latest.presence, 0); check() }

  /* The node. Views may be skipped, because one can cover several entries. */
  :: atomic {
    view < commit -> select (view : view + 1 .. commit);
    counted_at = (views[view].in_sync -> counted_at : 0);
    check()
  }
  :: d_step {
    update_view && update_view <= view ->
    applied = update_index;
    counted_at = (update_counts -> update_view : counted_at);
    update_view = 0;
    update_index = 0;
    update_counts = 0;
    check()
  }
  od
}
