"""What people do. The command line, the portal and the API only translate to and from these functions.

An action is `verb(db, actor, ids..., typed values...)`, and in this order it:

1. parses what was typed, with `domain.parse`, naming each value as the portal's form does;
2. checks that it may be done, and raises `InputError` if not;
3. writes, in a transaction of its own;
4. records who did it, with `actor.record`, in that same transaction.

Whether the actor may see the things that the ids name is settled before, in the portal's `access_checks`.
"""
